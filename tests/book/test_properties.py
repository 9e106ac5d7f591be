"""The readers of a book's own files, on generated input."""

import fnmatch
import json
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fuzzing import LONG, fuzz, json_values, short_fuzz, token_texts
from threadbook.base.errors import ThreadbookError
from threadbook.base.markdown.document import parse
from threadbook.base.markdown.splice import Splice, escape_markdown, one_line
from threadbook.book import visibility
from threadbook.book.facts import read_fact
from threadbook.book.imports import load_with_imports
from threadbook.book.kinds import Glob
from threadbook.book.links import Links, link_to
from threadbook.book.outline import outline_of, pack_outline, unpack_outline
from threadbook.book.waivers import load_waivers
from threadbook.git.commit import parse_commit
from threadbook.scan.allowlist import Baseline
from threadbook.scan.mask import mask

pytestmark = pytest.mark.slow

MARKDOWN = token_texts(
    *("---\n", "a: ", "title: ", "supersedes: ", "\n# ", "\n## Knows\n", "\n## Session ", "\n- ", "\n1. "),
    *("> ", "```", "<!--", "-->", "[[", "]]", "[", "](", ")", " (", "from ", "session ", "2026-03-14", "12"),
    *(" ^a", "|", "\n|-|\n", "**", "\nStatus: ", "\nSupersedes: ", "\nKnown to: ", "\nOrder: ", ",", "===\n"),
    *("\n@", "../", "a.md", "#", "%00", "%ff", "&#0;", "\\", "[x] ", "\n[a]: ", "ſep 1 2026", "İ"),
)
YAML = token_texts(
    *"[]{},:#|>!?'\"", ": ", "- ", "&a ", "*a", "<<: ", "---\n", "id: ", "reason: ", '"\\ud800"', "1.5"
)


@fuzz
@given(st.sampled_from(["people/a.md", "entries/a.md", "session-log.md"]), MARKDOWN)
def test_any_record_is_read_or_refused(book_of, path, text):
    book = book_of({path: text})
    if record := book.readable(path):
        json.dumps(record.as_json())
        outline = outline_of(record)
        assert unpack_outline(pack_outline(outline)) == outline
        elements = (*record.sections, *outline.links, *outline.knows, *outline.sessions)
        assert all(0 < element.line <= len(record.document.lines) for element in elements)
        for link in outline.links:
            assert not (Links(book).resolve(path, link) or "").startswith(("/", "../"))
        assert load_with_imports(book, path).imports == []


@fuzz
@given(YAML)
def test_any_yaml_is_read_or_refused(book_of, text):
    for read in (
        lambda: book_of({"threadbook.yml": text}),
        lambda: load_waivers(book_of({".threadbook/waivers.yml": text}).snapshot, ""),
        lambda: parse(f"---\na: {text}\n---\n"),
    ):
        try:
            read()
        except ThreadbookError as error:
            assert error.message


SETTINGS = (
    "glob",
    "like",
    "schema",
    "limits",
    "bytes",
    "aliases",
    "sections",
    "required",
    "statuses",
    "state",
)
SETTINGS += ("load", "kind", "trunk", "since", "severity", "publish", "budget", "skeleton", "closed")


@fuzz
@given(
    st.sampled_from(["kinds", "rules", "owners", "context", "history", "extends", "book_dir"]),
    json_values(*SETTINGS),
)
def test_any_config_is_usable_or_refused(book_of, key, value):
    for settings_ in ({key: value}, {"kinds": {"state": value}}):
        with suppress(ThreadbookError):
            book = book_of({"threadbook.yml": json.dumps(settings_), "state.md": "# State\nStatus: a"})
            assert book.config.budget >= 0
            assert all(book.progress(path) for path in book.records)


@fuzz
@given(
    json_values(
        "$ref", "$id", "$dynamicRef", "properties", "sections", "required", "pattern", "allOf", "enum"
    )
)
def test_any_schema_validates_or_is_refused(book_of, schema):
    config = "kinds: {state: {schema: s.json}}"
    book = book_of({"threadbook.yml": config, "s.json": json.dumps(schema), "state.md": "# A\n## B"})
    with suppress(ThreadbookError):
        errors = book.schema(book.kinds["state.md"]).errors(book.record("state.md").as_json())
        assert all(error.message for error in errors)


@fuzz
@given(json_values("hashed_secret", "line_number", "is_secret"))
def test_any_baseline_is_read_or_refused(value):
    for document in (value, {"results": value}, {"results": {"a": [value]}}):
        with suppress(ThreadbookError):
            assert all(
                isinstance(hashed, str) for _, hashed in Baseline.parse(json.dumps(document).encode()).entries
            )


@fuzz
@given(st.text("ab*?[]!-^\\.", min_size=1, max_size=8), st.text("ab-^]", min_size=1, max_size=4))
def test_a_glob_in_one_folder_matches_as_the_standard_library_does(pattern, name):
    matches = Glob.parse("", pattern).matches(name)
    if "\\" not in pattern and pattern.strip("."):
        assert matches == fnmatch.fnmatchcase(name, pattern)


@fuzz
@given(
    token_texts(*"()[]<>%#?`|&*:!_", "%20", "&amp;", "www.").filter(lambda name: not set(name) & set("/\\\0"))
)
def test_a_link_that_we_write_leads_to_its_file(book_of, name):
    target = f"raw/{name}.txt"
    book = book_of({target: "", "entries/a.md": link_to("entries/a.md", target, name)})
    (link,) = book.outline("entries/a.md").links
    assert Links(book).resolve("entries/a.md", link) == target


@fuzz
@given(st.from_regex(r"[A-Z][a-z]{2,8}( [a-zé]{2,8}){1,4}", fullmatch=True), st.sampled_from([".", "!", ""]))
def test_provenance_does_not_change_a_fact(text, stop):
    sourced = read_fact(f"{text.upper()}{stop} (from Mira, 14 March 2026, session 02) ^a")
    assert (sourced.key, sourced.teller, sourced.date, sourced.session) == (
        read_fact(text).key,
        "Mira",
        "2026-03-14",
        "2",
    )


@fuzz
@given(
    st.sampled_from(
        ["utf-8", "latin-1", "utf-16", "hex", "idna", "punycode", "undefined", "unicode_escape", "\0"]
    ),
    token_texts("Why: ", "Redacts: ", "a", "<", ">", "\\ud800", "\\").map(str.encode) | st.binary(),
)
def test_any_commit_has_a_message(encoding, body):
    message, _, parents = parse_commit(
        b"author A <a@b> 1 +0000\nencoding %s\n\n%s" % (encoding.encode(), body)
    )
    assert "\n" not in mask(message.subject)
    assert message.body in message.text
    assert (parents, all(message.trailers("Redacts"))) == (0, True)


@fuzz
@given(
    st.lists(
        st.tuples(st.text("a é\u2028\x0c", min_size=1), st.sampled_from(["\n", "\r\n", "\r"])), min_size=1
    ),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "utf-32"]),
    st.integers(0),
)
def test_an_edit_keeps_every_other_byte(rows, encoding, index):
    def saved():
        return "".join(line + end for line, end in rows).encode(encoding)

    splice, index = Splice(saved()), index % len(rows)
    assert splice.data == saved()
    splice.replace(index + 1, "new")
    rows[index] = ("new", rows[index][1])
    assert splice.data == saved()


@fuzz
@given(
    token_texts(*"*_[]<>#|~\\-+=!", "1. ", "&amp;", "a", "](b)").filter(
        lambda words: "`" not in words and one_line(words)
    )
)
def test_words_that_we_write_are_read_back_as_typed(words):
    assert [item.text for item in parse(f"- {escape_markdown(words)}\n").items] == [one_line(words)]


@st.composite
def respelt_people(draw):
    def one(*choices):
        return draw(st.sampled_from(choices))

    def heading(name):
        name = one(str, str.upper, str.lower)(name).replace("'", one("'", "’", ""))
        name = one("{}", "**{}**", "{}:", "🍐 {}", "_{}_:").format(name)
        return one("## {}", "### {}", "##  {} ##", "{}\n---", "##\u00a0{}").format(name)

    def items(*texts):
        bullet = one("- ", "* ", "+ ", "1. ", "-\t", "-   ", " - ")
        return one("\n", "\n\n").join(bullet + text for text in texts)

    front = one(True, False)
    blocks = [
        "---\nstatus: away\n---" if front else "",
        one("# Zoë Brandt", "Zoë Brandt\n===", "# **Zoë Brandt** #"),
        ""
        if front
        else one("Status: away", "**Status**: away", "**STATUS:** away", "status:away", "- Status: away"),
        one("", "<!--\n## Role\n-->"),
        heading("Knows"),
        items("The well is dry", one("The gate is open", "The *gate* is open", "The gate\n    is open")),
        heading(one("Doesn't Know", "Does Not Know")),
        items("The lease ends"),
    ]
    text = one("\n\n", "\n\n\n", "\n \n").join(filter(None, blocks)) + one("", "\n")
    return text.replace("\n", one("\n", "\r\n", "\r")).encode(one("utf-8", "utf-8-sig", "utf-16"))


@settings(fuzz, max_examples=LONG or 100)
@given(respelt_people())
def test_a_respelt_record_gives_the_same_json(book_of, data):
    value = book_of({"people/zoe.md": data}).record("people/zoe.md").as_json()
    del value["text"]  # it and a section's `text` and `heading` are the source as typed
    value["sections"] = {key: section["items"] for key, section in value["sections"].items()}
    assert value == {
        "path": "people/zoe.md",
        "kind": "person",
        "title": "Zoë Brandt",
        "fields": {"status": "away"},
        "sections": {"knows": ["The well is dry", "The gate is open"], "doesnt_know": ["The lease ends"]},
    }


@short_fuzz
@given(
    token_texts(
        *(
            "\nKnown to: ",
            "\nUnknown to: ",
            "\nOrder: ",
            "\nWhen:",
            "\n## Known to\n",
            "\n## Addendum\n",
            "\n# a",
        ),
        *(
            "\nSource: ",
            "\n- ",
            "---\n",
            "a",
            "1",
            ",",
            " but",
            "\nexcept a",
            "**",
            "<!--",
            "%%",
            "~~",
            *"()[]{|",
        ),
    )
)
def test_the_directives_of_any_record_are_within_it(book_of, text):
    if record := book_of({"entries/a.md": text}).readable("entries/a.md"):
        found, lines = visibility.directives_of(record), range(1, len(record.document.lines) + 1)
        assert all(
            directive.words and (not directive.lines or directive.lines[-1] in lines) for directive in found
        )
        assert visibility.bookkeeping_lines(record) <= set(lines)
        assert all(
            abs(float(order)) < 1e9 for order in visibility.directive_value(record, found, visibility.ORDER)
        )
        assert all(visibility.directive_value(record, found, visibility.KNOWN_TO))
