"""Whether a git command may ask the user something on the terminal, although its output is captured."""

from threadbook.git.repository import Repository

_COMMIT_HOOKS = ("pre-commit", "prepare-commit-msg", "commit-msg", "post-commit")


def commit_may_prompt(repository: Repository) -> bool:
    """Return whether commits are signed, which may need a passphrase, or a hook opens the terminal."""
    if repository.try_run("config", "--type=bool", "commit.gpgSign") == "true":
        return True
    configured = repository.try_run("config", "--type=path", "--get-all", "core.hooksPath") or ""
    folders = [str(repository.common_dir / "hooks"), ".husky", *configured.splitlines()]
    hooks = (repository.top / folder / name for folder in folders for name in _COMMIT_HOOKS)
    return any(hook.is_file() and b"/dev/tty" in hook.read_bytes() for hook in hooks)


def download_may_prompt(repository: Repository, remote: str) -> bool:
    """Return whether a remote or a URL is reached by other means than HTTP: ssh may ask for a passphrase."""
    url = repository.try_run("ls-remote", "--get-url", "--", remote) or ""
    return not url.startswith(("https://", "http://"))
