"""The errors that users see."""


class ThreadbookError(Exception):
    """Threadbook could not do what was asked. `message` names the cause, and `hint` says how to fix it."""

    def __init__(self, message: str, hint: str = "") -> None:
        super().__init__(message)
        self.message = message
        self.hint = hint


class Unreadable(ThreadbookError):
    """One file cannot be decoded or parsed. The caller knows which, and may continue with the others."""

    def __init__(self, message: str, hint: str = "", line: int | None = None) -> None:
        super().__init__(message, hint)
        self.line = line
        self.path: str | None = None  # set by `Book.text` and `Book.record`, for a caller that does not know

    def about(self, path: str) -> str:
        """Return the message, prefixed with the path and the line."""
        return f"{path}:{self.line}: {self.message}" if self.line else f"{path}: {self.message}"


class NoRecord(ThreadbookError):
    """No record has the given name. A caller that has an inbox can then look among the proposals."""

    def __init__(self, message: str, hint: str, folder: str, given: str, kinds: tuple[str, ...]) -> None:
        super().__init__(message, hint)
        self.folder, self.given, self.kinds = folder, given, kinds


class NeedsApproval(ThreadbookError):
    """An agent's write needs a person's approval. A caller that has an inbox turns it into a proposal."""

    def __init__(
        self, folder: str, agent: str, files: dict[str, bytes | None], pending: list[str], commit_message: str
    ) -> None:
        hint = "Tell the user what you would change and why."
        super().__init__("this book has `authority: human`, so only a person may make this change", hint)
        self.folder, self.agent, self.files = folder, agent, files
        self.pending = pending  # changed on disk already, and to be committed
        self.commit_message = commit_message
