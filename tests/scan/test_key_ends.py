import base64
import json
import random

import pytest

from threadbook.book.line_diff import RequiredText, lines_of
from threadbook.scan.copies import SecretValues
from threadbook.scan.mask import mask, replace_hits
from threadbook.scan.secrets import find_secrets

LOWER = "abcdefghijklmnopqrstuvwxyz0123456789"
ALNUM = LOWER[:26].upper() + LOWER
HEX = "0123456789abcdef"


def noise(length, seed=0, alphabet=ALNUM):
    return "".join(random.Random(seed).choices(alphabet, k=length))


def wrapped(text, width, line_end="\n"):
    return line_end.join(text[start : start + width] for start in range(0, len(text), width))


GITHUB = "ghp_" + noise(36)
GITLAB = "glpat-" + noise(31)
ANTHROPIC = f"sk-ant-api03-{noise(40)}-{noise(30, 1)}_{noise(21, 2)}AA"
RENDER = "rnd_" + noise(28)
TWO_PARTS = f"{noise(24, 3)}:{noise(20, 4)}"


@pytest.mark.parametrize(
    ("key", "kind"),
    [
        (f"{GITLAB}.01.{noise(9, 1, LOWER)}", "gitlab-token"),
        (f"{GITLAB}.{noise(9, 2, LOWER)}", "gitlab-token"),
        (f"{GITLAB}.ontherest", "gitlab-token"),
        (f"glrt-t1_{noise(27)}.{noise(9, 3, LOWER)}", "gitlab-token"),
        (
            f"xoxb-{noise(12, 0, '123456789')}-{noise(13, 1, '123456789')}-{noise(12)}-{noise(11, 1)}",
            "slack-token",
        ),
        (f"xoxe.xoxp-1-{noise(164)}", "slack-token"),
        (f"sk_live_{noise(40)}/{noise(20, 1)}+{noise(13, 2)}==", "stripe-key"),
        (f"xai-{noise(70)}_{noise(12, 1)}-Zq", "xai-key"),
    ],
)
def test_no_part_of_a_key_is_left(key, kind):
    assert mask(f"It was {key}. Then") == f"It was [{kind}]. Then"


@pytest.mark.parametrize("rest", [f":{noise(32, 0, HEX)}", f"={noise(9, 1)}", f"%3A{noise(12, 2)}"])
def test_no_part_of_a_labelled_key_is_left(rest):
    assert mask(f"FAL_API_KEY={noise(24)}{rest}\n") == "FAL_API_KEY=[api-key]\n"


def test_the_rest_of_a_key_does_not_change_its_value_and_so_its_id():
    assert [hit.value for hit in find_secrets(f"{GITLAB}.{noise(9, 2, LOWER)}".encode())] == [GITLAB.encode()]


def test_a_copy_is_masked_with_its_rest():
    known = SecretValues(find_secrets(f"api_key: {TWO_PARTS}".encode()))
    copy = f"Use {TWO_PARTS}.".encode()
    assert replace_hits(copy, known.find(copy), lambda _: b"#") == b"Use #."


@pytest.mark.parametrize("key", [GITHUB, GITLAB, ANTHROPIC, RENDER])
@pytest.mark.parametrize(
    "setting",
    [
        "It is {}.Then we left",
        "It is {}.MongoDB has another",
        "It is {}... or not",
        "“{}”, ‘{}’",
        "**{}**: _{}_, __{}__ and =={}==",
        "|{}|`{}`|",
        "it--{}--failed",
        "https://{}:x-oauth-basic@",
        "https://mcp.acme.dev/{}/v1/users/" + noise(12, 5),
        "https://acme.dev/?key={}&page=2",
        "saved as {}.json",
        '{{"text": "{}\\nNext"}}',
        "The key that we made for the staging server is {}\nPostgreSQL has another",
        "The key that we made for the staging server is {}\r\nBUILD_ID=" + noise(12, 5),
        "The key that we made for the staging server is {}\ntoolu_01" + noise(22, 5),
        "The key that we made for the staging server is {}\n" + noise(40, 5, HEX),
    ],
)
def test_the_text_around_a_key_stays(key, setting):
    data = setting.format(*[key] * 4).encode()
    assert replace_hits(data, find_secrets(data), lambda _: b"#").decode() == setting.format(*"####")


@pytest.mark.parametrize("key", [ANTHROPIC, "vcp_" + noise(56), "dop_v1_" + noise(64, 0, HEX)])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\n  ", "\n> "])
def test_a_wrapped_key_is_redacted_line_by_line(key, line_end):
    data = wrapped(f"The terminal printed this for us: {key}", 64, line_end).encode() + b" Done.\n"
    (hit,) = find_secrets(data)
    redacted = replace_hits(data, [hit], lambda _: b"[REDACTED:key]")
    markers = line_end.join(["[REDACTED:key]"] * data.count(b"\n"))
    assert redacted.decode() == f"The terminal printed this for us: {markers} Done.\n"
    assert RequiredText(lines_of(data)).is_in(lines_of(redacted), redacted=True)


def test_a_wrapped_key_in_a_transcript():
    line = json.dumps({"text": wrapped(f"The terminal printed this for us: {ANTHROPIC}", 64) + "\nDone"})
    assert json.loads(mask(line)) == {"text": "The terminal printed this for us: [anthropic-key]\nDone"}


@pytest.mark.parametrize("before", [10, 2000])
def test_a_prefix_that_base64_holds_by_chance_is_no_key(before):
    blob = base64.urlsafe_b64encode(random.Random(0).randbytes(3000)).decode()
    assert find_secrets(f'"{blob[:before]}_sk-{noise(48)}-{blob[before:]}"'.encode()) == []


@pytest.mark.parametrize("command", ["mysql", "mysqldump", "mysqladmin"])
def test_a_password_after_a_command_and_other_words(command):
    assert mask(f"{command} shop -u app -p{noise(14)}") == f"{command} shop -u app -p[password]"
