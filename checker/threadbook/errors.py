"""The error that users see."""


class ThreadbookError(Exception):
    """Threadbook could not do what was asked. `message` names the cause, `hint` the way out."""

    def __init__(self, message: str, hint: str = "") -> None:
        super().__init__(message)
        self.message = message
        self.hint = hint


class Unreadable(ThreadbookError):
    """One file cannot be decoded or parsed. The caller knows which, and may go on with the others."""

    def __init__(self, message: str, hint: str = "", line: int | None = None) -> None:
        super().__init__(message, hint)
        self.line = line
