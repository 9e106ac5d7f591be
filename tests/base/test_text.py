"""Turning bytes into text, and back."""

import pytest

from threadbook.base.errors import Unreadable
from threadbook.base.text import canonical, decode, encode_like

ENCODINGS = ["utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"]


@pytest.mark.parametrize("encoding", ENCODINGS)
def test_an_edit_keeps_the_mark_the_byte_order_and_the_line_ends(encoding):
    data = "\ufeff# Zoë\r\n".encode(encoding)
    assert decode(data) == "# Zoë\n"
    assert encode_like(canonical(data) + b"Hi\n", data) == data + "Hi\r\n".encode(encoding)


@pytest.mark.parametrize("encoding", ENCODINGS)
def test_invalid_bytes_are_reported_with_their_line(encoding):
    with pytest.raises(Unreadable, match="not valid UTF") as raised:
        decode("\ufeffa\nb\n".encode(encoding) + b"\xd8" * 4)
    assert raised.value.line == 3


@pytest.mark.parametrize("encoding", ENCODINGS[1:])
def test_an_encoding_is_never_guessed(encoding):
    with pytest.raises(Unreadable, match="no byte order mark"):
        decode("# Zoë\n".encode(encoding))
