"""`threadbook mcp`: start the server, whose SDK is an optional dependency."""

import sys
from pathlib import Path

import click

from threadbook.base import progress
from threadbook.base.errors import ThreadbookError
from threadbook.cli.options import agent_option


@click.command("mcp")
@agent_option
@progress.paused()
def command(agent: str | None) -> None:
    """Serve the book to an MCP client.

    A client starts this itself, and talks to it over standard input and output. It needs the extra
    `mcp`.

    \b
    Example:
      claude mcp add threadbook -- threadbook -C ~/my-novel mcp
    """
    try:
        from threadbook.extras.mcp.server import build_server
    except ImportError as error:
        if (error.name or "").partition(".")[0] != "mcp":
            raise
        python, sdk = f'"{sys.executable}"', '"mcp>=2.4,<3"'
        hint = (
            f"Add it with pip or with uv:\n  {python} -m pip install {sdk}\n"
            f"  uv pip install --python {python} {sdk}"
        )
        raise ThreadbookError(
            "the server needs the MCP SDK 2.4 or later, which is not installed", hint
        ) from None
    build_server(Path.cwd(), agent).run()
