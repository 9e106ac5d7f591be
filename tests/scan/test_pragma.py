import json

import pytest

from fake_secrets import fake
from threadbook.scan.secrets import find_secrets

KEY, OTHER = fake("github"), fake("anthropic")
SAME, NEXT = "pragma: allowlist secret", "pragma: allowlist nextline secret"
BLOCK = fake("private-key")


@pytest.mark.parametrize(
    ("text", "allowed"),
    [
        (f"{KEY}  # {SAME}", [True]),
        (f'key = "{KEY}"  // {SAME} (the "demo" key)\n{OTHER}', [True, False]),
        (f"Use {KEY}. <!-- {SAME} -->\n", [True]),
        (f"{KEY} /* pragma: whitelist secret */", [True]),
        (f"<!-- {NEXT} -->\n{KEY}\n{OTHER}", [True, False]),
        (f"one\n  # {NEXT}\n{KEY}", [True]),
        (f"{KEY} and again {KEY} # {SAME}", [True, True]),
        (f"# {NEXT}\n{BLOCK}\n{KEY}", [True, False]),
        (BLOCK.replace("\n", f" # {SAME}\n", 1), [True]),
        (f"{BLOCK} # {SAME}", [True]),
        (f"{KEY} {OTHER} # {SAME}", [False, False]),
        (f"# {NEXT}\n{KEY} {OTHER}", [False, False]),
        (f"# {SAME} {KEY}", [False]),
        (f"# {SAME}\n{KEY}", [False]),
        (f"# {NEXT}\n\n{KEY}", [False]),
        (f"text # {NEXT}\n{KEY}", [False]),
        (f"{KEY} {SAME}", [False]),
        (f"{KEY} would need `# {SAME}` after it", [False]),
        (f"{KEY} {'word ' * 200} # {SAME}", [False]),
        (json.dumps({"content": f"{KEY} # {SAME}"}), [False]),
        (json.dumps({"content": f"{KEY}\nx = 1 # {SAME} as usual", "role": "user"}), [False]),
        (json.dumps({"content": f"# {NEXT}\n{KEY}"}), [False]),
    ],
    ids=lambda value: "" if isinstance(value, str) else str(value),
)
def test_what_a_pragma_covers(text, allowed):
    assert [hit.allowed for hit in find_secrets(text.encode())] == allowed
