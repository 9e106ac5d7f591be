"""JSON in and out of a hook. `json` would import `re`, which takes more than half of Python's own start."""

from __future__ import annotations

from threadbook.base.errors import ThreadbookError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

MAX_BYTES = 64 << 20


class _Defaults:
    """What the scanner asks of a `JSONDecoder`."""

    strict = False
    object_hook = object_pairs_hook = None
    parse_int = int
    parse_float = parse_constant = float


def read_payload(data: bytes) -> dict[str, Any]:
    if len(data) > MAX_BYTES:
        raise ThreadbookError(f"the hook's input has more than {MAX_BYTES:,} bytes, and was not judged")
    try:
        from _json import make_scanner

        text = data.decode().strip()
        payload, end = make_scanner(_Defaults())(text, 0)  # type: ignore[arg-type]
        if end < len(text):
            raise ValueError
    except Exception:  # `json` knows byte order marks and UTF-16, and how to word an error
        import json

        try:
            payload = json.loads(data, strict=False)
        except (ValueError, RecursionError) as error:
            raise ThreadbookError(f"the hook's input is not JSON: {error}") from None
    if not isinstance(payload, dict):
        raise ThreadbookError("the hook's input is not a JSON object")
    return payload


def write_reply(reply: dict[str, Any]) -> str:
    """In ASCII, which every console's encoding keeps."""
    if not reply:
        return "{}"
    import json

    return json.dumps(reply)
