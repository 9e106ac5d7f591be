"""How private a text is. Proposals and promoted notes go through this one scan."""

import re
from typing import NamedTuple

from threadbook.book.config import Config
from threadbook.extras.inbox.store import LEVELS
from threadbook.scan.mask import replace_hits
from threadbook.scan.privacy import CONTACT_KINDS, find_personal
from threadbook.scan.secrets import find_secrets

_REDACTED = re.compile(r"\\?\[REDACTED:([\w -]+)")
_DELICATE = re.compile(
    r"(?i)\b(?:confidential|off the record|between (?:you and me|us)|do(?:n['’]t| not) (?:tell|share)"
    r"|keep (?:this|it) (?:private|quiet|secret)|salar(?:y|ies)|diagnosed|medication|pregnan(?:t|cy)"
    r"|therapist|divorce|sick leave|disciplinary|home address|date of birth|criminal record)\b"
)


class Privacy(NamedTuple):
    level: str
    reason: str = ""


def hidden(text: str) -> str:
    """Without credentials and card, bank or id numbers. No model and no file of the inbox gets those."""
    data = text.encode(errors="replace")
    hits = find_secrets(data) + [hit for hit in find_personal(data) if hit.kind not in CONTACT_KINDS]
    return replace_hits(data, hits, lambda hit: f"[REDACTED:{hit.kind}]".encode()).decode(errors="replace")


def privacy_of(config: Config, text: str, least: str = "low", why: str = "") -> Privacy:
    """`least` is what a model or the writer said of it, which can raise the level and never lower it."""
    said = Privacy(least, "" if least == "low" else why or "it came with that level")
    return max(_scanned(config, text), said, key=lambda it: LEVELS.index(it.level))


def _scanned(config: Config, text: str) -> Privacy:
    data = text.encode(errors="replace")
    personal = find_personal(data)
    is_strict = config.severity("privacy-personal", "warning") == "error"
    for hit in (*find_secrets(data), *personal):
        if is_strict or hit.kind not in CONTACT_KINDS:
            return Privacy("high", f"it holds {hit.label}")
    if redacted := _REDACTED.search(text):
        return Privacy("high", f"something was taken out of it ({redacted[1]})")
    if personal:
        return Privacy("medium", f"it holds {personal[0].label}")
    if word := _DELICATE.search(text):
        return Privacy("medium", f"it says “{word[0]}”")
    return Privacy("low")
