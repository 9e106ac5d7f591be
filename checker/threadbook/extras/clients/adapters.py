"""AI clients: their settings, their hooks' payloads, and model back ends.

A hook loads this package on every tool call, so the adapters import nothing that Python has not loaded.
"""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from threadbook.extras.clients.adapter import Adapter

NAMES = ("claude", "codex", "gemini", "cursor", "copilot", "opencode")
WITH_HOOKS = NAMES[:3]


def adapter_of(name: str) -> Adapter:
    """Each is the `ADAPTER` of the module of its name."""
    adapter: Adapter = __import__(f"{__package__}.{name}", fromlist=["ADAPTER"]).ADAPTER
    return adapter
