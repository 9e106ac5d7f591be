"""`threadbook chat`. The conversation is imported only when it runs, so that `--help` stays quick."""

import re
import sys
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from threadbook.base import progress
from threadbook.base.errors import ThreadbookError, Unreadable
from threadbook.cli.options import TEXT, format_option, say, say_json
from threadbook.extras.backends import choice
from threadbook.extras.backends.options import backend_options

if TYPE_CHECKING:
    from threadbook.extras.chat.conversation import Chat, ChatResult

_USAGE = (
    "A line that ends in \\ continues. /rotate writes a chunk, /help shows this, and /quit or Ctrl-D leaves."
)


@click.command("chat")
@click.argument("message", required=False, type=TEXT)
@backend_options
@click.option("--name", type=TEXT, default="main", show_default=True, help="Which conversation.")
@click.option(
    "--as", "person", metavar="PERSON", type=TEXT, help="The model plays them, with what they know."
)
@click.option(
    "--until", metavar="ENTRY", type=TEXT, help="With --as: nothing that they learn after this entry."
)
@click.option(
    "--files",
    type=click.Choice(["off", "read", "write"], case_sensitive=False),
    help="A client's access to the book. Default: read. With write, the book's hooks run too.",
)
@click.option(
    "--rotate-at",
    metavar="TOKENS",
    type=click.IntRange(1),
    default=30_000,
    show_default=True,
    help="When the history becomes a chunk.",
)
@click.option(
    "--recent",
    metavar="TOKENS",
    type=click.IntRange(0),
    default=4_000,
    show_default=True,
    help="How much of the chunks a session starts with.",
)
@click.option(
    "--timeout",
    metavar="SECONDS",
    type=click.IntRange(1, 86_400),
    default=600,
    show_default=True,
    help="The longest wait for an answer.",
)
@click.option("--rotate", is_flag=True, help="Write the history as a chunk now, and send nothing.")
@click.option("--history", is_flag=True, help="Print the whole conversation, and send nothing.")
@format_option()
def command(
    message: str | None,
    backend: str | None,
    model: str | None,
    url: str | None,
    files: str | None,
    rotate: bool,
    history: bool,
    form: str,
    **settings: Any,
) -> None:
    """Hold a lasting conversation on the book.

    Sends MESSAGE, or else standard input, and prints the answer. On a terminal it asks for one message
    after another. A long history becomes a chunk in raw/, and the conversation continues in a new session.

    \b
    Examples:
      threadbook chat --backend claude
      threadbook chat --backend ollama --model llama3.2 --as Mira "Who has the key?"
    """
    from threadbook.extras.chat.conversation import Chat, ChatSettings

    if rotate + history + (message is not None) > 1:
        raise click.UsageError("Give only one of MESSAGE, --rotate and --history.")
    if "" in (settings["person"], settings["until"]) or (settings["until"] and not settings["person"]):
        raise click.UsageError("--as needs a name, and --until an entry and --as.")
    if settings["person"] and files not in (None, "off"):
        raise click.UsageError("With --as, files are off: they would tell what the person does not know.")
    settings["files"] = files or "read"
    chat = Chat(Path.cwd(), ChatSettings(**settings))
    if history:
        _print_history(chat, form)
    elif rotate:
        _print(chat.rotate(), form)
    elif message is None and sys.stdin.isatty():
        _run_interactively(chat, choice.choose(backend, model, url), form)
    else:
        chosen = choice.choose(backend, model, url)
        _print(chat.send(chosen, _read_stdin() if message in (None, "-") else message or ""), form)


def _read_stdin() -> str:
    from threadbook.base.text import decode
    from threadbook.extras.chat.conversation import MAX_MESSAGE_BYTES, message_too_large

    with progress.paused():
        data = sys.stdin.buffer.read(MAX_MESSAGE_BYTES + 1)
    if len(data) > MAX_MESSAGE_BYTES:
        raise message_too_large()
    try:
        return decode(data).rstrip("\n")
    except Unreadable as error:
        raise ThreadbookError(f"standard input: {error.message}", "Send the message as UTF-8.") from None


def _run_interactively(chat: "Chat", backend: choice.Backend, form: str) -> None:
    with suppress(ImportError):
        import readline  # noqa: F401  (gives `input` line editing)

    say(f"{chat.name}, with {backend.name}. {_USAGE}", aside=True)
    while (text := _prompt_for_message()) is not None:
        try:
            if (word := text.strip().lower()) == "/rotate":
                _print(chat.rotate(), form)
            elif re.fullmatch(r"/[\w?]*", word):
                say(_USAGE if word == "/help" else f"There is no command {word}. {_USAGE}", aside=True)
            elif word:
                _print(chat.send(backend, text), form)
        except ThreadbookError as error:
            say(f"error: {error.message}", aside=True)
            say(f"  help: {error.hint}", aside=True)
        except KeyboardInterrupt:
            say("Stopped.", aside=True)


def _prompt_for_message() -> str | None:
    """Prompt for one message, which may have several lines. Return None if the user quits."""
    lines: list[str] = []
    with progress.paused(), suppress(EOFError):
        lines.append(input("> "))
        while lines[-1].endswith("\\"):
            lines[-1] = lines[-1][:-1]
            lines.append(input("  "))
    text = "\n".join(lines)
    return text if lines and text.strip().lower() not in ("/quit", "/exit") else None


def _print(answer: "ChatResult", form: str) -> None:
    if form == "json":
        say_json(asdict(answer))
        return
    if answer.reply is not None:
        click.echo(answer.reply)
    elif not answer.chunk:
        say("There is no turn since the last chunk.", aside=True)
    if answer.chunk:
        say(f"The history so far is in {answer.chunk}.", aside=True)
    for warning in answer.warnings:
        say(f"warning: {warning}", aside=True)


def _print_history(chat: "Chat", form: str) -> None:
    from threadbook.commands.context.budget import sanitize

    messages = [
        {"role": message.role, "text": sanitize(message.text), "time": message.time}
        for message in chat.history()
    ]
    if form == "json":
        say_json({"conversation": chat.name, "messages": messages})
    elif messages:
        click.echo("\n\n".join(f"{message['role']}: {message['text']}" for message in messages))
    else:
        say(f"Nothing has been said in {chat.name} yet.", aside=True)
