"""A project memory made of Markdown and git, and a checker that proves it sound."""

# Hooks and every pytest run import this package, so it loads nothing until a name is asked for.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from threadbook.api import Finding, Report, ThreadbookError, check

__all__ = ["Finding", "Report", "ThreadbookError", "check"]


def __getattr__(name: str) -> object:
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from threadbook import api

    return getattr(api, name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
