import base64
import json
import random
import re
import uuid

import pytest

from fake_secrets import KINDS, fake
from threadbook.scan import triggers
from threadbook.scan.copies import SecretValues
from threadbook.scan.hits import Hit
from threadbook.scan.mask import mask
from threadbook.scan.providers import LAST_PROVIDERS
from threadbook.scan.secrets import find_secrets

ALNUM = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789"


def noise(length, seed=0, alphabet=ALNUM):
    return "".join(random.Random(seed).choices(alphabet, k=length))


def key_for(body):
    """Return random text that matches the pattern of a line of the table, without optional parts."""
    body = re.sub(r"\(\?:[^()]*\)(?:\?|\{0,2\})|(?:=|\[[^\]]*\])\*\+", "", body)
    body = re.sub(r"\(\?:([^()]*)\)\{(\d)\}", lambda group: group[1] * int(group[2]), body)

    def fill(part):
        alphabet = re.findall(part[1], ALNUM) or ["_"]
        return noise(int(part[3] or part[2] or 1) + (8 if part[3] == "" else 0), part.start(), alphabet)

    return re.sub(r"(\[[^\]]*\]|\\[wd])(?:\{(\d+)(?:,(\d*))?\})?\+*", fill, body).replace("\\", "")


KEYS = [
    (shape.kind, prefix + key_for(re.search(r"\(\?P<body>(.*)\)\)\(\?=\(\?!", shape.pattern)[1]))
    for shape in LAST_PROVIDERS[1:]
    for prefix in shape.trigger.texts
]
VERCEL = "vcp_" + noise(56)


@pytest.mark.parametrize(
    "setting", ["Use {} today", "It was {}.", "(`{}`)", '{{"text": "one\\n{}\\ntwo"}}', "\x1b[1;32m{}\x1b[0m"]
)
def test_every_line_of_the_table_is_found_and_masked(setting):
    masked = {key: mask(setting.format(key)) for _, key in KEYS}
    assert [key for key, text in masked.items() if key[-16:-8] in text] == []


@pytest.mark.parametrize("above", ["Use this for production", "Thanks", "see a/", "rows 1-", "id: ab_"])
def test_the_line_above_hides_no_key(above):
    texts = {key: (f"{above}\n{key}\n", json.dumps(f"{above}\n{key}")) for _, key in KEYS}
    assert [key for key in texts if any(key[-16:-8] in mask(text) for text in texts[key])] == []


@pytest.mark.parametrize(
    ("above", "line"),
    [
        ("Keep it public", f"api_key = {noise(32)}"),
        ("This comes next", f"token = {noise(32)}"),
        ("The disk is encrypted", "password" + f" = {noise(12)}"),
        ("See https://example.org/staff", "mira.okafor@" + "gmail.com"),
    ],
)
def test_the_line_above_excuses_no_labelled_value(above, line):
    assert mask(line) != line
    assert mask(f"{above}\n{line}") == f"{above}\n{mask(line)}"


@pytest.mark.parametrize(
    "setting",
    [
        "my key-{}",
        "prod_{}",
        "{0}/{0}/{0}",
        "http://localhost:3000/users/42/{}/getMe",
        "app.log-12-{}",
        "==use {}==",
        "___{}___",
        "<!--{}-->",
        "/x%3fk%3d{}",
        "tool -k{}",
        "b'\\xe2\\x80\\x9c{}'",
        "C:\\keys\\{}",
        "https://{}:x-oauth-basic@github.com/a/b.git",
    ],
)
@pytest.mark.parametrize(("key", "kind"), [(VERCEL, "vercel-token"), ("rnd_" + noise(28), "render-key")])
def test_a_key_is_masked_and_the_text_beside_it_stays(setting, key, kind):
    assert mask(setting.format(key)) == setting.format(f"[{kind}]")


def test_no_punctuation_before_a_key_hides_it():
    keys = [key for _, key in KEYS] + [fake(kind) for kind in KINDS if mask(fake(kind)) != fake(kind)]
    keys = [key for key in keys if not re.match(r"EAAA|...\dQ~", key)]  # a dash may be part of these
    texts = {f"See {sign}{key}\n": key for key in keys if "\n" not in key for sign in "!#%([{<>*,:;=?@\\^|~-"}
    assert [text for text, key in texts.items() if key[-16:-8] in mask(text)] == []


def test_a_prompt_may_follow_a_key():
    assert mask(f"{VERCEL}mira@mill:~$ ls") == "[vercel-token]mira@mill:~$ ls"


def test_a_long_key_in_the_place_of_a_password_is_masked_whole():
    assert mask("curl -u " + f"api:ops_eyJ{noise(240)} x") == "curl -u " + "api:[password] x"


@pytest.mark.parametrize("path", ["a/b.git", "a/b@v1"])
def test_a_marker_in_a_url_is_no_login(path):
    assert find_secrets(f"git clone https://[REDACTED:github-token]@github.com/{path}".encode()) == []
    assert mask(f"https://[REDACTED:email]:{noise(12)}@mill.dev", personal=False).endswith(
        "l]:[password]@mill.dev"
    )


@pytest.mark.parametrize(
    ("prefix", "length", "kind"),
    [
        ("vck_", 56, "vercel-token"),
        ("nvapi-", 64, "nvidia-key"),
        ("napi_", 64, "neon-key"),
        ("rnd_", 28, "render-key"),
    ],
)
def test_a_key_is_named_after_its_provider_also_with_escapes(prefix, length, kind):
    key = prefix + noise(length)
    for text in (key, key.replace("_", "\\_"), json.dumps(json.dumps(f"a\n{key}"))):
        assert [(hit.kind, hit.value) for hit in find_secrets(text.encode())] == [(kind, key.encode())]


def test_a_key_after_a_label_keeps_the_kind_that_the_label_gave_it():
    assert [hit.kind for hit in find_secrets(f"api_key = {VERCEL}".encode())] == ["api-key"]


def test_a_salesforce_token():
    assert mask(f"Got 00D{noise(12)}!{noise(96, 1)}.") == "Got [salesforce-token]."


@pytest.mark.parametrize(
    "text",
    [
        "hf_model_name_for_the_tokenizer_and_more",
        "re_compile_pattern re_compiled_patternsForEveryLanguage",
        "pina_colada_recipe_with_rum_2 lip_sync_model_wav2lip_v2 tss_get_thread_local_value",
        "polar_at_the_north_pole_region s.getAllRegisteredHandlers",
        "vcp_" + "x" * 56,
        "nvapi-YOUR_" + noise(60),
        "rnd_" + ("1234567890" * 3)[:28],
        "chatcmpl-BSA" + noise(26),
        "ATAT" + noise(200, 0, "ACGTacgt-"),
        "KEY" + noise(55, 0, "ACDEFGHIKLMNPQRSTVWY"),
        "resp_EXO" + noise(24),
        "cache-key-" + noise(32, 0, "0123456789abcdef"),
        f"{noise(30)}-pa-{noise(43, 1)}-{noise(30, 2)}",
    ],
)
def test_names_placeholders_and_parts_of_ids_are_no_keys(text):
    assert find_secrets(f"See {text} here".encode()) == []


def test_the_ids_and_the_encrypted_parts_of_transcripts_are_no_keys():
    chance = random.Random(1)
    prefixes = (
        "msg_01",
        "req_011C",
        "toolu_01",
        "call_",
        "fc_",
        "rs_",
        "chatcmpl-",
        "ses_",
        "prt_",
        "tooluse_",
    )
    for seed in range(100):
        line = {prefix: prefix + noise(22 + seed % 30, seed) for prefix in prefixes}
        line["uuid"] = str(uuid.UUID(int=chance.getrandbits(128)))
        line["encrypted_content"] = base64.urlsafe_b64encode(chance.randbytes(3000)).decode()
        assert find_secrets(json.dumps(line).encode()) == []


@pytest.mark.parametrize("secret", [VERCEL, "password=" + noise(12)])
def test_the_edge_between_two_blocks_hides_nothing(secret):
    for before in range(triggers._BLOCK - 70, triggers._BLOCK + 2, 3):
        assert len(find_secrets(b" " * before + secret.encode())) == 1


@pytest.mark.parametrize("count", [3, 300])
def test_copies_are_found_among_few_and_many_values(count):
    values = [noise(10 + seed % 7, seed).encode() for seed in range(count)]
    known = SecretValues(Hit("password", "", 1, 0, 0, value.hex(), value=value) for value in values)
    assert [hit.value for hit in known.find(b" ".join(values))] == values
