"""Finding the adapter of a client."""

from __future__ import annotations

from functools import cache
from importlib import import_module

from threadbook.base.clients import all_clients
from threadbook.extras.clients.adapter import Adapter, HeadlessClient, TranscriptReader


@cache
def adapter_of(name: str) -> Adapter:
    """Return the adapter of a client, or the default one if the client has no module."""
    client, module_name = all_clients()[name], f"{__package__}.{name}"
    try:
        adapter_class: type[Adapter] = import_module(module_name).ADAPTER
    except ModuleNotFoundError as error:
        if error.name != module_name:
            raise
        adapter_class = Adapter
    return adapter_class(client)


def headless_clients() -> dict[str, HeadlessClient]:
    """Return, by name, the clients whose program can be used as a back end."""
    adapters = {name: adapter_of(name) for name in all_clients()}
    return {name: adapter for name, adapter in adapters.items() if isinstance(adapter, HeadlessClient)}


def transcript_readers() -> dict[str, TranscriptReader]:
    """Return, by name, the clients whose sessions can be read."""
    adapters = {name: adapter_of(name) for name in all_clients()}
    return {name: adapter for name, adapter in adapters.items() if isinstance(adapter, TranscriptReader)}
