"""The `threadbook` command."""

import gc
import sys


def main() -> None:
    # A command is short and makes few cycles, and looking for them took a fifth of a large check.
    gc.set_threshold(200_000, 50, 100)
    if sys.argv[1:2] == ["hook"]:
        from threadbook.extras.hooks import main as gate

        if gate.is_hook(sys.argv[1:]):
            gate.answer(sys.argv[2])
    from threadbook.cli.main import run

    status = run(sys.argv[1:])
    gc.freeze()  # nothing is left to collect on the way out
    sys.exit(status)


if __name__ == "__main__":
    main()
