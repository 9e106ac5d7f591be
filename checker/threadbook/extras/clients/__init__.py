"""One adapter for each AI client. A hook loads them on every tool call, so they import little."""
