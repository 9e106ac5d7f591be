"""Each reader gives the same result for a file as people save and type it, or names the cause."""

import codecs
import json
import unicodedata

import pytest

import threadbook
from repo import WHY
from threadbook.base.errors import ThreadbookError
from threadbook.book.dates import find_date
from threadbook.book.imports import load_with_imports
from threadbook.book.waivers import load_waivers
from threadbook.git.commit import read_message_file
from threadbook.git.repository import Repository
from threadbook.scan.allowlist import Baseline


def nfd(text):
    return unicodedata.normalize("NFD", text)


SAVED = {
    "plain": str.encode,
    "bom": lambda text: text.encode("utf-8-sig"),
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "cr": lambda text: text.replace("\n", "\r").encode(),
    "mixed line ends": lambda text: text.replace("\n", "\r\n", 2).encode(),
    "notepad": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "utf-16-be": lambda text: codecs.BOM_UTF16_BE + text.encode("utf-16-be"),
    "utf-32": lambda text: text.encode("utf-32"),
    "no final newline": lambda text: text.rstrip().encode(),
    "blank lines at the end": lambda text: (text + "\n\n").encode(),
    "trailing spaces": lambda text: text.replace("\n", " \n").encode(),
}
saved = pytest.mark.parametrize("save", SAVED.values(), ids=list(SAVED))

PERSON = """---
aliases: [Zoë]
---
# Zoë Brandt

## Knows

- The well is dry (from Mira, 2026-03-14)

## Doesn't Know
"""
CONFIG = """format: 1
extends: fiction
transcripts: keep
kinds:
  state:
    limits:
      bytes: 3072
  clue:
    like: thread
    glob: indices-trouvés/*.md
    category: static
rules:
  commit-reason: off
"""
TYPED = {
    "no-break spaces": lambda text: text.replace(" ", "\u00a0"),
    "wide spacing": lambda text: text.replace(": ", ":   "),
    "deep indent": lambda text: text.replace("  ", "    "),
    "numbers in quotes": lambda text: text.replace("3072", '"3072"').replace(": 1\n", ": '1'\n"),
    "capitals": lambda text: text.replace("fiction", "Fiction").replace("off", "OFF").replace("keep", "Keep"),
    "curly quotes": lambda text: text.replace("static", "“static”"),
    "nfd": nfd,
    "document marks": lambda text: f"---\n{text}...\n",
}


@saved
def test_a_record(book_of, save):
    outline = book_of({"people/zoe.md": save(PERSON)}).outline("people/zoe.md")
    assert (outline.title, outline.aliases) == ("Zoë Brandt", ("Zoë",))
    assert [(fact.text, fact.teller, fact.date, fact.line) for fact in outline.knows] == [
        ("The well is dry", "Mira", "2026-03-14", 8)
    ]


def test_front_matter_with_no_break_spaces(book_of):
    assert book_of({"threads/a.md": "---\nstatus:\u00a0done\n---\n# A"}).progress("threads/a.md") == "closed"


@pytest.mark.parametrize("name", ["threadbook.yml", "domain.yml"])
@pytest.mark.parametrize("spell", [*SAVED.values(), *TYPED.values()], ids=[*SAVED, *TYPED])
def test_a_config_or_a_domain_file(book_of, name, spell):
    config = book_of({"threadbook.yml": "extends: ./domain.yml", name: spell(CONFIG)}).config
    assert config.kinds["state"].limit("bytes") == 3072
    assert config.kind_of("Indices-Trouvés/a.md").category == "static"
    assert (config.severity("commit-reason", "warning"), config.settings["transcripts"]) == ("off", "keep")
    assert "chapter" in config.kinds


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (CONFIG.replace("  ", "\t").encode(), ":5: .*a tab is used to indent"),
        (CONFIG.encode("cp1252"), ":10: it is not valid UTF-8"),
        (CONFIG.encode("utf-16-le"), "UTF-16 with no byte order mark"),
        (f"```yaml\n{CONFIG}```".encode(), ":1: the YAML is not valid"),
        ("a: b\u2028c: d\u2028e\u2028- f".encode(), "the YAML is not valid"),
    ],
)
def test_a_config_that_cannot_be_read_says_why(book_of, data, cause):
    with pytest.raises(ThreadbookError, match=cause):
        book_of({"threadbook.yml": data})


@pytest.mark.parametrize(
    "spell", [*SAVED.values(), TYPED["no-break spaces"], lambda text: text.replace("5f1c0a", "5F1C0A")]
)
def test_waivers(book_of, spell):
    ids = ["5f1c0a9be372", "123456789012", "012345678901", "1234e5678901"]  # YAML may see numbers
    text = "".join(f"- id: {waived}\n  reason: Zoë agreed\n" for waived in ids)
    assert list(load_waivers(book_of({".threadbook/waivers.yml": spell(text)}).snapshot, "")) == ids


@pytest.mark.parametrize("spell", [*SAVED.values(), nfd])
def test_a_schema(book_of, spell):
    schema = json.dumps({"properties": {"sections": {"required": ["Café"]}}}, indent=1, ensure_ascii=False)
    records = {"entries/a.md": "# A\n## CAFÉ", "entries/b.md": "# B\n## Tea"}
    book = book_of({"threadbook.yml": "kinds: {entry: {schema: s.json}}", "s.json": spell(schema), **records})
    schema = book.schema(book.config.kinds["entry"])
    assert [len(schema.errors(book.record(path).as_json())) for path in records] == [0, 1]


@pytest.mark.parametrize("spell", [*SAVED.values(), lambda text: nfd(text).replace("/", "\\\\").encode()])
def test_a_baseline(spell):
    text = json.dumps({"results": {"raw/zoë.md": [{"hashed_secret": "ab"}]}}, indent=1, ensure_ascii=False)
    assert Baseline.parse(spell(text)).entries == {("raw/zoë.md", "ab")}


def test_a_message_file(repo, tmp_path):
    repository = Repository.find(repo.path)
    for name, save in SAVED.items():
        (tmp_path / "message").write_bytes(
            save("Count Zoë's trees\n\nFor the lease.\n\nREDACTS:  raw/a.md\n")
        )
        message = read_message_file(repository, tmp_path / "message")
        parts = (message.subject, message.body, message.trailers("Redacts"))
        assert parts == ("Count Zoë's trees", "For the lease.", ["raw/a.md"]), name


@pytest.mark.parametrize(
    "text",
    [
        *("2026-03-14", "2026/3/14", "14 March 2026", "Mar 14th, 2026", "14.03.2026", "14/03/2026"),
        *("3/14/2026", "20260314", "2026年3月14日", "２０２６-０３-１４", "2026–03–14", "2026-03-14T10:00Z"),
    ],
)
def test_a_date(text):
    assert find_date(text) == "2026-03-14"


def test_a_date_that_could_be_two_days_stays_text():
    assert find_date("03/04/2026") == ""


@pytest.mark.parametrize(("named", "stored"), [("é", nfd("é")), (nfd("é"), "é")])
def test_a_file_is_found_under_either_spelling_of_its_name(book_of, named, stored):
    config = f"extends: {named}.yml\nbook_dir: {named}\nkinds: {{entry: {{schema: {named}.json}}}}"
    files = {f"{stored}.yml": "", f"{stored}.json": "{}", f"{stored}/state.md": "Frost."}
    book = book_of({"threadbook.yml": config, "AGENTS.md": f"@{named}/state.md", **files})
    assert load_with_imports(book, "AGENTS.md").text == "Frost."
    assert book.paths_of("state") == [f"{stored}/state.md"]


def test_links_and_trailers_under_the_other_spelling_of_a_name(book):
    book.write({nfd("raw/zoë.md"): "Ask for Anneke here.\n"})
    book.write({"threads/frost.md": "# Frost\n\nStatus: active\n\n[a](../raw/zoë.md) [[Zoë]]\n"})
    book.commit("Keep the interview" + WHY)
    book.write({nfd("raw/zoë.md"): "Ask for [REDACTED:name] here.\n"})
    book.commit("Hide a name" + WHY + "\n\nRedacts: raw/zoë.md")
    assert threadbook.check(book.path).errors == ()
