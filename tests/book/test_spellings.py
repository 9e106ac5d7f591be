"""Facts, dates, sessions and marks, as people write them."""

from datetime import date

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from threadbook.base.markdown.document import parse_body
from threadbook.book.config import load_config
from threadbook.book.contents import Book
from threadbook.book.dates import find_date
from threadbook.book.facts import fact_key, is_placeholder, read_fact, without_provenance
from threadbook.book.outline import sessions_in
from threadbook.book.snapshot import Folder, Overlay

QUICK = settings(max_examples=60)
MONTHS = "January February March April May June July August September October November December"


@pytest.fixture(scope="module")
def opened(tmp_path_factory):
    nothing = Folder(tmp_path_factory.mktemp("nothing"))
    config = load_config(nothing, "")
    return lambda files: Book(Overlay(nothing, {path: text.encode() for path, text in files.items()}), config)


@QUICK
@given(st.dates(date(1900, 1, 1), date(2099, 12, 31)))
def test_every_spelling_of_a_day_gives_that_day(day):
    y, m, d, name = day.year, day.month, day.day, MONTHS.split()[day.month - 1]
    spellings = (
        *(f"{y}-{m:02}-{d:02}", f"{y}/{m}/{d}", f"{y}{m:02}{d:02}", f"{y}–{m:02}–{d:02}T09:30"),
        *(
            f"{d} {name} {y}",
            f"{d}th of {name}, {y}",
            f"{d:02}-{name[:3].upper()}-{y}",
            f"{y}-{name[:3]}-{d}",
        ),
        *(f"{name} {d}, {y}", f"{name[:3]}. {d}st {y}", f"{name}\u00a0{d},  {y}"),
        *(f"{d}.{m}.{y}", f"{d}. {m}. {y}", f"{y}年{m}月{d}日", f"{y}년 {m}월 {d}일"),
    )
    for text in spellings:
        assert find_date(text) == find_date(f"Session 3: {text}, before 2100-01-01") == day.isoformat(), text
    certain = day.isoformat() if d > 12 or d == m else ""
    assert find_date(f"{d}/{m}/{y}") == find_date(f"{m}/{d}/{y}") == certain


@pytest.mark.parametrize(
    "text", ["May 6", "the third night", "2026-02-30", "Decision 3, 2026", "3 markets 2026", "12026-03-011"]
)
def test_what_is_no_certain_day_stays_text(text):
    assert find_date(text) == ""


@pytest.mark.parametrize(
    ("bracket", "expected"),
    [
        ("(from Tomas, 2026-05-06, session 12)", ("Tomas", "2026-05-06", "12", "")),
        ("(Told by Tomas; May 6, 2026; Session #012-K4qz).", ("Tomas", "2026-05-06", "12-k4qz", "")),
        ("[via Tomas on 6 May 2026]", ("Tomas", "2026-05-06", "", "")),
        ("（from 美咲，session 3）", ("美咲", "", "3", "")),
        ("(from Tomas in chapter 3)", ("Tomas", "", "", "chapter 3")),
        ("(learned in Chapter Three)", ("", "", "", "Chapter Three")),
        ("(from chapter IV)", ("", "", "", "chapter IV")),
        ("(session 2, in The Thaw)", ("", "", "2", "The Thaw")),
    ],
)
def test_provenance(bracket, expected):
    fact = read_fact(f"The well is dry {bracket}")
    assert (fact.text, fact.teller, fact.date, fact.session, fact.entry) == ("The well is dry", *expected)


@pytest.mark.parametrize(
    "end", ["(in Lisbon)", "(per week)", "(from 9 to 5)", "(fromage)", "[REDACTED:card]"]
)
def test_a_bracket_that_is_no_provenance_belongs_to_the_fact(end):
    assert read_fact(f"It costs 45 {end}")[::5][:2] == (f"It costs 45 {end}", "")


@QUICK
@given(
    st.lists(
        st.sampled_from(["well", "Mira's", '"dry"', "été", "井戸", "212", "(old)"]), min_size=1, max_size=5
    ),
    st.sampled_from(["", ".", "!", "。"]),
    st.sampled_from(["", " (from Tomas)", " (2026-03-01, session 2)"]),
    st.sampled_from(["", " ^well-1"]),
)
def test_a_fact_is_the_same_however_it_is_typed(words, end, source, block):
    plain = "The " + " ".join(words)
    typed = plain.upper().replace("'", "’").replace('"', "“").replace(" ", "  ") + end
    fact = read_fact(typed + source + block)
    assert fact.is_same(read_fact(plain)) and not fact.is_same(read_fact("Not " + plain))
    assert without_provenance(typed + source + block, fact) == typed


@QUICK
@given(st.text(" ()[]（）^,.-/:#\n0123²٣İfromsein", max_size=40) | st.text(max_size=20))
def test_no_text_breaks_a_reader(text):
    assert read_fact(text).key == fact_key(read_fact(text).text)
    assert not (day := find_date(text)) or date.fromisoformat(day)
    sessions = list(sessions_in(parse_body(f"## Session 1 {text}\n## Session {text}")))
    assert sessions[0].line == 1 and all(
        session.line < session.stop and session.number >= 0 for session in sessions
    )


def test_placeholders():
    assert all(map(is_placeholder, ["(nothing yet)", "None.", "—", "N/A", "Nothing so far", ""]))
    assert not any(map(is_placeholder, ["Nothing grows here", "(She) left (late)", "井戸", "🔑"]))


def test_lists_lines_groups_and_links_hold_facts(opened):
    text = (
        "# Mira\n## Knows\n- About the farm:\n  - The well\n    is dry\n- A ([map](m.md)) is lost (truly)\n"
        "- The gate\n  sticks ([notes](n.md))\n## Doesn't Know\nThe lease ends\nThe mare is sold\n"
    )
    outline = opened({"people/mira.md": text}).outline("people/mira.md")
    assert [fact.text for fact in outline.knows] == [
        "The well is dry",
        "A (map) is lost (truly)",
        "The gate sticks",
    ]
    assert [fact.text for fact in outline.doesnt_know] == ["The lease ends", "The mare is sold"]


@pytest.mark.parametrize(
    "heading",
    [
        "## 2026-03-01 Session 7: pruning",
        "### Session #007 (1 March 2026) – pruning",
        "## **SESSION 7** — 2026-03-01: pruning",
        "## March 1, 2026 | Sitzung 7: pruning",
    ],
)
def test_a_session_heading(heading):
    text = f"# Log\n\n{heading}\n\n#### Session 7 recap\n\n#### Notes for session 8\n\n```\n## Session 9\n```"
    assert [session[:3] for session in sessions_in(parse_body(text))] == [("7", "2026-03-01", "pruning")]


@QUICK
@given(st.lists(st.booleans(), min_size=1, max_size=8), st.integers(0, 8))
def test_sessions_come_oldest_first_wherever_they_are(opened, own_file, newest_first):
    blocks = {n: f"## 2026-03-{n:02} Session {n}: day {n}\n\nWork.\n\n" for n in range(1, len(own_file) + 1)}
    files = {f"sessions/{n}.md": blocks.pop(n) for n, is_own in enumerate(own_file, 1) if is_own}
    logged = list(blocks.values())
    files["session-log.md"] = "".join(["# Log\n\n", *reversed(logged[:newest_first]), *logged[newest_first:]])
    assert [session.number for session in opened(files).sessions] == list(range(1, len(own_file) + 1))


SHAPES = [
    "---\n{snake}: '{value}'\n---\n# Count\n\nText.\n",
    "# Count\n\nDate: 2026-03-01\n{name}: {value}\n\nText.\n",
    "# Count\n\n**{name}:** {value}\n",
    "# Count\n\n**{name}**: {value}\n",
    "# Count\n\n**{name}: {value}**\n",
    "# Count\n\n- {snake}:: {value}\n",
    "# Count\r\n\r\n> {name}：{value}\r\n",
    "# Count\n\n| {name} | {value} |\n|---|---|\n",
    "# Count\n\n{name}:\n- {value}\n",
    "# Count\n\n## Body\n\nText.\n\n## {name}\n\n{value}\n\n## More\n\nText.\n",
    "# Count\n\n## {name}\n\n- {value}\n",
    "# Count\n\n{name}: 9\n\n## Body\n\nText.\n\n## Addendum 2026-03-02\n\n{name}: {value}\n\nAs agreed.\n",
    "# Count\n\n{name}: 9\n\n## Body\n\nText.\n\n{name}: {value}\n",
]


@pytest.mark.parametrize("shape", SHAPES)
def test_a_mark_in_each_usual_spelling(opened, shape):
    for name, value, field, expected in (
        ("Known to", "Mira, Tomas", "known_to", ("Mira", "Tomas")),
        ("KNOWN BY", "[[Mira]]", "known_to", ("[[Mira]]",)),
        ("When", "**/*.{js,ts}, late frost", "when", ("**/*.{js,ts}", "late frost")),
        ("Order", "2.5", "order", "2.5"),
    ):
        text = shape.format(name=name, snake=name.lower().replace(" ", "-"), value=value)
        assert getattr(opened({"entries/a.md": text}).outline("entries/a.md"), field) == expected


@pytest.mark.parametrize(
    "text",
    [
        "```\nKnown to: Mira\nWhen: frost\nOrder: 2\n```\n",
        "<!--\nKnown to: Mira\nWhen: frost\n-->\n",
        "## Clues\n\nKnown to: Mira\nWhen: frost\nOrder: 2\n\nA clue.\n",
        "She read the slip.\n\nOrder: 66\n\nThen she burned it.\n",
        "Order: two coffees\n",
    ],
)
def test_what_marks_no_record(opened, text):
    outline = opened({"entries/a.md": "# Count\n\n" + text}).outline("entries/a.md")
    assert (outline.known_to, outline.when, outline.order) == ((), (), "")
