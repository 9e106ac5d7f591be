"""opencode, which runs no other client's hooks."""

from threadbook.extras.clients.adapter import Adapter


class Opencode(Adapter):
    name = "opencode"
    title = "opencode"
    servers = {"opencode.json": "mcp"}
    other_names = {"opencode.json": "opencode.jsonc"}
    takes_comments = True


ADAPTER = Opencode()
