"""The code for each AI client, in one module that is named like its file in schemas/clients/.

A module sets `ADAPTER` to a subclass of `Adapter`, which translates hook payloads. That class also inherits
`HeadlessClient` if the client can be a back end, and `TranscriptReader` if its sessions can be imported.
A client that only uses the MCP server needs no module.

A hook loads its adapter on every tool call, so an adapter imports what it needs for anything but hooks
inside the method that needs it. `TYPE_CHECKING = False` saves the import of `typing` for the same reason.
"""
