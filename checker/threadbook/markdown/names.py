"""When two headings or labels are the same name."""

import re
import unicodedata
from functools import lru_cache

_APOSTROPHES = re.compile("['’‘ʼ`´′\u00ad\u200b-\u200d\ufe00-\ufe0f]")
_SHORTCODE = re.compile(r"(?<!\w):[a-z_+-]+:(?!\w)")


@lru_cache(maxsize=4096)
def key_of(name: str) -> str:
    """`🧠 Doesn’t  Know:` becomes `doesnt_know`: no case, emoji, apostrophes or punctuation."""
    bare = _APOSTROPHES.sub("", _SHORTCODE.sub(" ", name))
    if not bare.isascii():
        # Symbols go first, since NFKC would turn some of them (™, ℹ) into letters.
        bare = "".join(" " if unicodedata.category(c)[0] == "S" or c == "ℹ" else c for c in bare)
        bare = _APOSTROPHES.sub("", unicodedata.normalize("NFKC", bare))
    kept = (c if c.isalnum() or unicodedata.category(c) in ("Mn", "Mc") else " " for c in bare.casefold())
    return "_".join("".join(kept).split())
