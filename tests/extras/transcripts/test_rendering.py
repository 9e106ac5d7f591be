import pyromark
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fake_secrets import KINDS, fake, in_context
from threadbook.extras.transcripts.messages import Conversation, Message
from threadbook.extras.transcripts.render import TranscriptRenderer, markers_in, messages_in
from threadbook.scan.secrets import find_secrets

PIECES = [
    *(
        "\n",
        "\n\n",
        " ",
        "    ",
        "pear",
        "`",
        "```",
        "~~~",
        "> ",
        "- ",
        "\\",
        "---",
        "\t",
        "## User",
        "text\n",
    ),
    *("<script>", "<!--", "<!-- m:aaaaaaaaaaaa -->", "![a](https://example.org/a.png)", "[a]: /b", "\u2028"),
]


def page(*messages, title="", personal=True):
    renderer = TranscriptRenderer(personal)
    return renderer.head(Conversation("claude", "one", title, "", ())) + "".join(renderer.blocks(messages))


def test_a_page():
    text = page(
        Message("user", "How many?\n\nRoughly.", "2026-03-01T09:30:05Z"), Message("tool", "Bash wc\n-l")
    )
    assert [line for line in text.split("\n") if line and not line.startswith("<!--")] == [
        "# Claude Code session",
        "- Client: Claude Code",
        "- Session: `one`",
        "## User, 2026-03-01 09:30 UTC",
        *("> How many?", ">", "> Roughly."),
        "Tool: `Bash wc -l`",
    ]


@settings(max_examples=150)
@given(st.lists(st.sampled_from(PIECES), max_size=8).map(lambda pieces: "".join(pieces).strip("\n") + "."))
def test_text_stays_text_and_can_be_read_back(text):
    made = page(Message("user", text), Message("tool", text), Message("assistant", "After"), title=text)
    assert [message.text for message in messages_in(made)] == [text, "After"]
    assert len(markers_in(made.encode().split(b"\n"))) == 3
    html = pyromark.html(made)
    assert ("<script" in html, "<img" in html, html.count("<!--")) == (False, False, 3)
    assert "<h2>Assistant</h2>\n<blockquote>\n<p>After</p>" in html


def test_no_secret_survives_in_a_message_a_call_or_a_title():
    for kind in KINDS:
        text = in_context(kind)
        made = page(Message("user", text), Message("tool", "x " * 70 + text), title="x " * 50 + text)
        assert not find_secrets(made.encode()), kind
        assert fake(kind)[:24] not in made or fake(kind).startswith("-----"), kind


def test_a_colour_code_hides_no_secret_and_no_control_character_stays():
    key = fake("github")
    made = page(Message("user", f"{key[:9]}\x1b[0m{key[9:]}\r\n\0\x1b]0;x\ud83d"))
    assert messages_in(made)[0].text == "[REDACTED:github-token]\n\ufffd\ufffd]0;x\ufffd"


@pytest.mark.parametrize("personal", [True, False])
def test_personal_details_are_masked_on_request(personal):
    assert ("mira@" in page(Message("user", "Ask mira@pearmail.net"), personal=personal)) != personal


def test_the_same_words_twice_are_two_messages():
    assert len(markers_in(page(*[Message("user", "Yes")] * 2).encode().split(b"\n"))) == 2
