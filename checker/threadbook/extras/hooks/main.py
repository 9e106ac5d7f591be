"""`threadbook hook CLIENT` as a process. A client waits for it before every tool call."""

import os
import sys

DEADLINE = 20  # seconds; a client would end the hook after 30, and nothing would reach the log


def is_hook(argv: list[str]) -> bool:
    """Even a misspelt one is answered here, since a usage error would block the client."""
    return len(argv) > 1 and argv[0] == "hook" and argv[1] != "log" and not {"-h", "--help"} & {*argv}


def answer(client: str) -> None:
    """Does not return."""
    from threadbook.extras.clients.wire import MAX_BYTES
    from threadbook.extras.hooks.answering import answer_hook

    data = b"" if sys.stdin is None or sys.stdin.isatty() else sys.stdin.buffer.read(MAX_BYTES + 1)
    _set_deadline()
    print(answer_hook(client, data), flush=True)
    sys.stderr.flush()
    os._exit(0)  # all is closed, and tidying up would take a tenth of the time


def _set_deadline() -> None:
    import _signal  # type: ignore[import-not-found]  # `signal` would import `enum`

    def give_up(*_: object) -> None:
        raise TimeoutError(f"the hook had no answer after {DEADLINE} seconds")

    if hasattr(_signal, "alarm"):
        _signal.signal(_signal.SIGALRM, give_up)
        _signal.alarm(DEADLINE)
    else:  # Windows
        import _thread
        import time

        def wait() -> None:
            time.sleep(DEADLINE)
            _thread.interrupt_main()

        _signal.signal(_signal.SIGINT, give_up)
        _thread.start_new_thread(wait, ())
