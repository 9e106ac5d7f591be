"""`--as` fails closed: restrictions in other words, decorated facts, asides, and the book as it was."""

import json
import re

import pytest

EMPTY = {"people/mira.md": None, "entries/count.md": None}
WEN, ILSE = "people/characters/wen.md", "people/characters/ilse.md"


def person(name, knows="", unknown="", more=""):
    return f"# {name}\n\n## Knows\n\n{knows}\n\n## Doesn't Know\n\n{unknown}\n\n{more}\n"


def place(body, head="Known to: everyone"):
    return f"# Weir\n\n{head}\n\n{body}\n"


@pytest.fixture
def story(book_with):
    def make(files, *, git=False):
        return book_with(EMPTY | {WEN: person("Wen"), ILSE: person("Ilse Marr")} | files, "fiction", git=git)

    return make


def audience_findings(book):
    findings = json.loads(book.cli("check", "--format", "json", status=None).stdout)["findings"]
    return [finding for finding in findings if finding["rule"] == "knowledge-audience"]


def shown(book, texts, word, *args):
    """Those of the texts whose numbered word is in the context."""
    context = book.cli("context", "--budget", 900_000, *args).stdout
    return [text for number, text in enumerate(texts) if f"{word}{number}q" in context]


FOR_ILSE = [
    *("Only known to: Ilse", "Known to only Ilse", "Known only by Ilse.", "**Known to** Ilse"),
    *("Visible to: Ilse", "__Visible to:__ [[ilse|her]]", "Visible only to Ilse", "Visible to:\n- Ilse"),
    *("Hidden from Wen", "Secret from: Wen", "Unknown to Wen.", "Not known to Wen", "Keep from Wen"),
    *("Ilse only", "For Ilse's eyes only", "Only Ilse knows this.", "Wen doesn't know this.", "Not for Wen"),
    *("Kown to: Ilse", "Know to: Ilse", "Known too Ilse", "Nkown to: Ilse", "Hiden from: Wen", "Known: Ilse"),
    *("Known to - Ilse", "Known to; Ilse", "KNOWN TO ILSE", "known_to = Ilse", "Known to Ilse and Marr"),
    *(
        "[known to:: Ilse]",
        "(known-to:: [[Ilse]])",
        "(Known to Ilse)",
        "#known-to/ilse",
        "==Known to: Ilse==",
    ),
    *("<!-- Known to: Ilse -->", "%%\nvisible to: Ilse\n%%", "<!-- hidden from Wen -->", "%%Ilse only%%"),
    *(
        "- Visible to: Ilse",
        "1. Known to: Ilse",
        "- [ ] Known to: Ilse",
        "🔒 Known to Ilse",
        "`Known to: Ilse`",
    ),
    *("> [!secret]- Known to: Ilse", "> [!info] Access\n> Visible to: Ilse", "> > [!note]+ Hidden from Wen"),
    *("| Visible to | Ilse |\n|---|---|", "| Field | Value |\n|---|---|\n| Visible to | Ilse |"),
    *("It is damp. Known to: Ilse. It is dark.", "It is damp. [known to:: Ilse]", "Audience: Ilse"),
    *(
        "This room is known only to Ilse.",
        "Known to: everyone <!-- except Wen -->",
        "Known to everyone but Wen",
    ),
    *("<small>Known to: Ilse</small>", "### Visible to\n\nIlse\n\n### Floor", "Who knows: Ilse"),
    *("Known to: everyone\nHidden from Wen", "    Known to: Ilse", "Known to Ilse (since chapter 2)"),
    *("Only Ilse:", "Known to just Ilse", "Nobody but Ilse knows this.", "This is known only\nto Ilse."),
]
FOR_NOBODY = [
    *("GM only", "**DM ONLY**", "(GM-only)", "GM's eyes only:", "#gm-only", "#spoiler", "%% GM only %%"),
    *("> [!secret]", "Secret: yes", "Spoilers!", "Not for players", "Known to: nobody", "Visibility: GM"),
    *("Hidden from: players", "Known to: GM only", "<details><summary>Spoiler</summary>"),
]
REPORTED = [
    "Known to the guild",
    *(
        "Known to:",
        "Visible to:",
        "Known to: Isle",
        "Known to Zebedee",
        "Hidden from: Wenn",
        "Knwon to: Ilsa",
    ),
    *("[known to:: ]", "Known only to the ferrymen", "%% Known to: ??? %%", "Known to: everyone except Wne"),
]
PROSE = [
    *("It was known to flood.", "Known to flood in spring, it is shunned.", "- Known to flood"),
    *("Known to locals as the Drain.", "Known to everyone as the Drain.", "Known as: the Drain"),
    *(
        "Hidden from view by willows.",
        "- Hidden from the road",
        "Visible to passing ships.",
        "Known for: eels",
    ),
    *(
        "It is known only by its smell.",
        "The ferryman is known to Ilse.",
        "Only Ilse has a key.",
        "Eels only.",
    ),
    *("Quiet. Private. Warm.", "A secret door leads down.", "### Secret passage", "### Hidden From View"),
    *("Shown to: advantage", "Access: by ladder", "Ridden from: the north", "Grown by: Ilse", "Secret: no"),
    *("Unknown to science, the eels sing.", "Write `Known to: NAME` on the door.", "Nobody knows this."),
    *("Its depth is unknown to anyone.", "See [[Weir#Secrets]] below.", "Author: Ilse", "Not for sale."),
]


@pytest.mark.parametrize("shape", ["## Sluice\n\n{label}\n\n{text}", "## Sluice\n\n{text}\n\n{label}"])
@pytest.mark.slow
def test_a_label_in_any_words_narrows_its_section(story, shape):
    is_last = shape.endswith("{label}")
    labels = [*FOR_ILSE, *FOR_NOBODY, *REPORTED, *PROSE]
    if is_last:  # a label in brackets beside other words speaks of those, and of what follows
        labels.remove("It is damp. [known to:: Ilse]")
    bodies = (shape.format(label=label, text=f"Gold{n}q.") for n, label in enumerate(labels))
    book = story(
        {f"places/{n}.md": place(f"{body}\n\n## Bank\n\nReeds{n}q.") for n, body in enumerate(bodies)}
    )
    assert shown(book, labels, "Gold", "--as", "Wen") == PROSE
    assert shown(book, labels, "Gold", "--as", "Ilse") == [
        label for label in labels if label in FOR_ILSE or label in PROSE
    ]
    assert shown(book, labels, "Reeds", "--as", "Wen") == labels
    reported = {labels[int(re.findall(r"\d+", finding["path"])[0])] for finding in audience_findings(book)}
    assert reported == set(REPORTED)


BLOCKS = [
    "```ad-secret\nKnown to: Ilse\nGold\n```\n\nReeds",
    "## Sluice (known to: Ilse)\n\nGold\n\n## Bank\n\nReeds",
    "## Known to: Ilse\n\nGold\n\n## Bank\n\nReeds",
    "## Sluice — Ilse only\n\n### Under it\n\nGold\n\n## Bank\n\nReeds",
    "## Sluice %% known to: Ilse %%\n\nGold\n\n## Bank\n\nReeds",
    "- Gold (known to Ilse)\n  - more Gold\n- Reeds",
    "- Gold\n  - Visible to: Ilse\n- Reeds",
    "- Gold <!-- Known to: Ilse -->\n- Reeds",
    "> [!secret]- Known to: Ilse\n> Gold\n\nReeds",
    "> [!note] Gold\n> Known to: Ilse\n>\n> Gold too\n\nReeds",
    "> [!note] Tour\n> Reeds\n> > [!tip]- Hidden from: Wen\n> > Gold",
    "| What | Known to |\n|---|---|\n| Gold | Ilse |\n| Reeds | everyone |",
    "| What | Hidden from |\n|---|---|\n| Gold | Wen |\n| Reeds | |",
    "| What | Note |\n|---|---|\n| Gold | Known to: Ilse |\n| Reeds | wet |",
    "Reeds\n\nGold lies\nhere. [known to:: Ilse]",
    "Reeds\n\nUnknown to Wen, there is Gold under it.",
    "Reeds\n\nGold[^1]\n\n## Notes\n\n[^1]: Known to: Ilse",
]


def test_a_label_in_a_block_narrows_that_block(story):
    numbered = (re.sub("Gold|Reeds", rf"\g<0>{n}q", body) for n, body in enumerate(BLOCKS))
    book = story({f"places/{n}.md": place(body) for n, body in enumerate(numbered)})
    assert shown(book, BLOCKS, "Gold", "--as", "Wen") == []
    assert (
        shown(book, BLOCKS, "Gold", "--as", "Ilse") == shown(book, BLOCKS, "Reeds", "--as", "Wen") == BLOCKS
    )
    assert audience_findings(book) == []


CLOSED = [
    "---\nknown_to: everyone\nsecret-from: [Wen]\n---\n# Weir\n\nGold",
    "---\nvisible to: Ilse\n---\n# Weir\n\nKnown to: everyone\n\nGold",
    "---\nknown_to: everyone\ngm_only: true\n---\n# Weir\n\nGold",
    "---\nknown_to: everyone\ntags: [river, spoiler]\n---\n# Weir\n\nGold",
    "---\nknown_to: everyone # except Wen\n---\n# Weir\n\nGold",
    "---\nknown_to: everyone\n---\n# Weir\n\nKnown to: Ilse\n\nGold",
    "# Weir\n\nKnown to: everyone\n\nWet.\n\nKnown to: Ilse\n\nGold",
    "# Weir (GM only)\n\nKnown to: everyone\n\nGold",
    # What is doubtful, or speaks of a part, opens nothing.
    "# Weir\n\nKnwon to: Wen\n\nGold",
    "# Weir\n\nVisible to: everyone\n\nGold",
    "# Weir\n\n%% Known to: Wen %%\n\nGold",
    "# Weir\n\n> [!note] Rumour\n> Known to: everyone\n> It is haunted.\n\nGold",
    "# Weir\n\n- It is haunted\n  - Known to: everyone\n- Gold",
    "# Weir\n\nGold\n\n## Known to: everyone\n\nIt is haunted.",
]
OPEN = [
    "# Weir: Secrets\n\nKnown to: everyone\n\nGold",
    "# Weir\n\nKnown only to: Wen\n\nGold",
    "---\nknown_to: Wen\ntags: [secret]\ngm_only: false\ngm_notes: soon\nhidden_from:\n---\n# Weir\n\nGold",
    "# Weir\n\n> [!infobox]\n> Type: dam\n> Known to: Wen\n\nGold",
    "# Weir\n\nKnown to: Wen\n\n%% GM note: drain it later %%\n\nGold",
]


def test_what_closes_a_whole_record(story):
    texts = [*CLOSED, *OPEN]
    book = story({f"places/{n}.md": text.replace("Gold", f"Gold{n}q") for n, text in enumerate(texts)})
    assert shown(book, texts, "Gold", "--as", "Wen") == OPEN


def test_a_later_line_replaces_a_misspelt_audience_of_an_entry(story):
    letter = "# Letter\n\nKnown to: Wenn\nVisible to: Ilse\n\nGold\n"
    book = story({"entries/letter.md": letter})
    (finding,) = audience_findings(book)
    assert (finding["line"], "`Wen`" in finding["hint"]) == (3, True)
    book.write({"entries/letter.md": letter + "\n## Addendum\n\nKnown to: Wen\n"})
    context = book.cli("context", "--as", "Wen").stdout
    assert "Gold" in context and "Wenn" not in context and not audience_findings(book)


def test_a_correction_does_not_quote_a_hidden_section(story):
    letter = (
        "# Letter\n\nKnown to: everyone\n\nReeds\n\n## Vault\n\nKnown to: Ilse\n\nGold\n\n## End\n\nBye\n"
    )
    book = story({"entries/letter.md": letter}, git=True)
    book.write({"entries/letter.md": letter.replace("Gold", "Gold bars")})
    book.cli("check", "--fix", status=None)
    assert "Addendum" in book.read("entries/letter.md")
    context = book.cli("context", "--as", "Wen").stdout
    assert "Reeds" in context and "Gold" not in context and "Vault" not in context


def test_the_constitution_comes_without_the_authors_notes(story):
    rules = "# Rules\n\n## Constitution\n\nBe kind. %% Gold %%\n\nSpoilers: never.\n\n### GM only\n\nGold\n"
    context = story({"rules.md": rules}).cli("context", "--as", "Wen").stdout
    assert "Be kind." in context and "Spoilers: never." in context and "Gold" not in context


DRESSED = [
    *("Ilse sank the ferry #plot/act-2", "#clue Ilse sank the ferry", "Ilse ==sank== the ferry"),
    *("Ilse sank %% really %% the ferry", "Ilse sank <!-- how? --> the ferry", "Ilse sank[^a] the ferry"),
    *(
        "Ilse sank the ferry^[at night]",
        "Ilse sank the ferry. ^x1 #clue",
        "Ilse sank the ferry [reveal:: late]",
    ),
    *("Ilse **sank** the _ferry_", "[[Ilse|The widow]] sank the ferry", "Ilse sank the #ferry"),
    *("Ilse sank #clue the ferry", "Ilse <mark>sank</mark> the ferry", "[Ilse](ilse.md) sank the ferry"),
    "Ilse sank the ferry (chapter 2) #clue",
]
LAYOUTS = [
    *(f"- {text}" for text in DRESSED),
    "| Fact | Why it matters |\n|---|---|\n| Ilse sank the ferry | she would leave |",
    "| # | Chapter | Secret |\n|---|---|---|\n| 1 | 2 | Ilse sank the ferry |",
    "- The mill is sold\n\n| Fact |\n|---|\n| Ilse sank the ferry |",
    "> [!warning]- Not yet\n> Ilse sank the ferry",
    "> [!warning] Not yet\n> - Ilse sank the\n>   ferry\n> - The mill is sold",
    "- The mill is sold\n\n> [!secret] Ilse sank the ferry",
]
ELSEWHERE = [
    "# Wen\n\n## Knows\n\n- It rains\n\n> [!secret]- Doesn't know\n> - Ilse sank the ferry\n",
    "# Wen\n\n| Knows | Doesn't know |\n|---|---|\n| It rains | Ilse sank the ferry |\n",
    "# Wen\n\n## Knows\n\n| Fact | Known |\n|---|---|\n| It rains | yes |\n| Ilse sank the ferry | no |\n",
]


@pytest.mark.parametrize("record", [*(person("Wen", unknown=text) for text in LAYOUTS), *ELSEWHERE])
def test_a_fact_is_the_same_in_any_dress_or_layout(story, record):
    book = story({WEN: record, "places/weir.md": place("Reeds.\n\nIlse sank the ferry.")})
    context = book.cli("context", "--as", "Wen").stdout
    assert "Reeds" in context and "ferry" not in context
    assert [row["person"] for row in book.cli_json("knows", "Ilse sank the ferry")["doesnt_know"]] == ["Wen"]
    book.cli("tell", "Wen", "Ilse sank the ferry")
    answer = book.cli_json("knows", "Ilse sank the ferry")
    assert (len(answer["knows"]), answer["doesnt_know"]) == (1, [])
    assert "Ilse sank the ferry." in book.cli("context", "--as", "Wen").stdout
    assert set(re.findall(r"#[a-z]\S+|really|she would leave", record)) <= set(
        re.findall(r"#[a-z]\S+|really|she would leave", book.read(WEN))
    )


def test_a_dressed_text_is_withheld(story):
    texts = [
        *DRESSED,
        *("Ilse Marr sank the ferry", "Ilse sank %% a\n\nb %% the ferry", "Ilse&nbsp;sank the ferry"),
        *("> [!note]\n> Ilse sank\n> the ferry", "| Who | Did |\n|---|---|\n| Ilse | sank the ferry |"),
        *("## Ilse sank the ferry\n\nWith a ferry pole.", "- Ilse sank the ferry\n  - with a ferry pole"),
    ]
    files = {f"places/{n}.md": place(f"Reeds{n}q.\n\n{text}") for n, text in enumerate(texts)}
    for unknown in (
        "- Ilse sank the ferry",
        "- That Ilse sank the ferry (he finds out in spring)",
        "%%\n- Ilse sank the ferry\n%%",
        "- It rains\n\nIlse sank the ferry",
    ):
        book = story(files | {WEN: person("Wen", unknown=unknown)})
        assert shown(book, texts, "Reeds", "--as", "Wen") == texts
        assert "ferry" not in book.cli("context", "--as", "Wen").stdout


def test_a_table_of_facts_gives_provenance_and_keeps_its_notes(story):
    table = "| Fact | From | Session | Note |\n|---|---|---|---|\n| It rains #lie | Ilse | 1 | Gold |"
    book = story({WEN: person("Wen", table)})
    assert "- It rains (from Ilse)\n" in (context := book.cli("context", "--as", "Wen").stdout)
    assert "Gold" not in context and book.cli_json("knows", "it rains")["knows"][0]["session"] == "1"


BELIEFS = [
    *(
        "- {}. Gold did it.",
        "- {} ==it was Gold==",
        "- {} although Gold did",
        "- {} / Gold",
        "- {}\n  Gold did",
    ),
    *("- {} [Gold]", "- {} (no: Gold (and more))", "- {} — Gold", "- {} - Gold", "- {} -- actually Gold"),
    *(
        "- {}\n  - Gold",
        "- {}[^1]\n\n[^1]: Gold\n    and Gold",
        "- {}^[Gold]",
        "- {} %% Gold %%",
        "- {} #Gold",
    ),
    *("- {}. In truth it was Gold.", "- {}; actually Gold", "- {}, but it was Gold", "- {} → Gold"),
    *("- {} *(Gold)*", "- {}. *It was Gold.*", "- {} [truth:: Gold]", "- {}\n- Truth: Gold", "- {}\n\nGold"),
    *("- {}\n  > Gold", "- {}\n\n> [!note]\n> - Gold", "{} (false:\nit was Gold)", "{}\nActually, Gold."),
    *("| Belief | Truth |\n|---|---|\n| {} | Gold |", "| Truth | Belief |\n|---|---|\n| Gold | {} |"),
    *(
        "- About the boat:\n  - {}\n    - Gold",
        "- {} (from Ilse, who hides Gold)",
        "> [!note] Views\n> {} (Gold)",
    ),
    *("- {}\n\n### The truth\n\n- Gold", "- {} ([Gold](../../threads/x.md))", "- {}: false, Gold did"),
    "- {}\n{{>>\n- Gold<<}}",
    *("- {}, never realising it was the heir", "- {} WRONG the heir did", "- {} ==untrue, Gold=="),
]


@pytest.mark.parametrize("layout", BELIEFS)
def test_only_the_belief_reaches_the_character(story, layout):
    more = "## False Beliefs\n\n" + layout.format("A storm took the boat")
    context = story({WEN: person("Wen", "", "- Gold sank it", more)}).cli("context", "--as", "Wen").stdout
    assert re.search(r"## Believes\n\n- A storm took the boat\.?( \(from Ilse\))?\n", context)
    assert "Gold" not in context


def test_their_own_words_stay_and_asides_elsewhere_go(story):
    more = (
        "## Role\n\nFerryman (retired) (secretly Gold)\n\n> [!note] Gold\n\n"
        "## Wants\n\n- To keep it hidden from Ilse #secret\n- Peace — he doesn't know of the Gold\n\n"
        '## Voice\n\n"Well — actually, no."\n\n## Believes\n\n- It was a storm. He saw it, and ran.\n'
    )
    knows = "- It rains (a little) (he is unaware of Gold)\n- Eels bite #secret\n- Gold (GM only)"
    context = story({WEN: person("Wen", knows, more=more)}).cli("context", "--as", "Wen").stdout
    kept = ("Ferryman (retired)\n", "hidden from Ilse\n- Peace\n", "actually, no.", "it, and ran.")
    assert all(words in context for words in (*kept, "(a little)\n", "- Eels bite\n")), context
    assert "Gold" not in context


def write_chapter(book, number, fields=""):
    book.write({f"drafts/{number}.md": f"# Chapter {number}\n\n{fields}\n\nProse{number}.\n"})
    path = book.cli("publish", f"Chapter {number}", "--date", "2026-03-02").stdout.strip()
    book.save("Carry the story on", "--date", "2026-03-02")
    return path


@pytest.mark.slow
def test_until_gives_records_and_names_as_they_were(story):
    wants = "## Wants\n\n{}\n\n## Believes\n\n- Eels are kind\n"
    book = story(
        {
            WEN: person(
                "Wen", "- [[Ilse Marr]] rows (from Ilse)\n- It rains ^wet", more=wants.format("Rest")
            ),
            "places/weir.md": place("Reeds by [[Ilse Marr]].\n\nIt burns in chapter 2.\n\n## Vault\n\nGold"),
            "places/loft.md": "# Loft\n\nKnown to: Ilse\n\nGold\n",
            "places/shed.md": "# Shed\n\nKnown to: Ilse\n\nRakes\n",
            "places/world/tides.md": "# Tides\n\nKnown to: everyone\n\nTwice a day.\n",
            "rules.md": "# Rules\n\n## Constitution\n\nBe kind.\n",
        },
        git=True,
    )
    first = write_chapter(book, 1, "Known to: Wen")
    write_chapter(book, 2)
    for old, new in (("Wen", "King Gold"), ("Ilse Marr", "Golda Marr"), ("Weir", "Gold Ruin")):
        book.cli("rename", old, new)
    wen = "people/characters/king-gold.md"
    book.cli("tell", "King Gold", "Golda can swim", "--from", "Golda", "--in", "Chapter 1")
    book.write(
        {
            wen: book.read(wen)
            .replace("Rest", "Gold")
            .replace("It rains", "It rains Gold")
            .replace("kind\n", "kind\n- Carp are shy (chapter 1)\n- Gold (chapter 2)\n"),
            "places/gold-ruin.md": book.read("places/gold-ruin.md") + "\nGM only\n",
            "places/loft.md": "# Loft\n\nKnown to: everyone\n\nGold\n",
            "places/shed.md": "# Shed\n\nKnown to: Ilse, Wen (since chapter 1)\n\nRakes and Gold\n",
            "places/mine.md": "# Mine\n\nKnown to: everyone\n\nGold\n",
            "places/world/tides.md": "# Gold tides\n\nKnown to: everyone\n\nNever.\n",
            "rules.md": "# Rules\n\n## Constitution\n\nBe kind about Gold.\n",
            first: book.read(first) + "\nGold\n\n## Addendum\n\nGold\n",
        }
    )
    for _ in ("uncommitted", "committed"):
        options = ("context", "--as", "King Gold", "--until", "Chapter 1")
        for form in ((), ("--format", "json"), ("--explain",)):
            assert not re.findall("(?i).*(?:gold|burns).*", book.cli(*options, *form).stdout)
        context = book.cli(*options).stdout
        expected = (
            *("Be kind.", "wen.md", "# Wen", "- Ilse Marr rows (from Ilse)", "- It rains\n", "Rest", "Rakes"),
            *("- Ilse can swim (from Ilse Marr)", "- Eels are kind\n- Carp are shy", "Reeds by Ilse Marr."),
            *("Twice a day.", "Prose1."),
        )
        assert [words for words in expected if words not in context] == [], context
        book.commit("Change the story\n\nIt moved on.")


def test_until_leaves_out_what_came_in_one_commit_with_a_later_chapter(story):
    book = story({"places/weir.md": place("Reeds")}, git=True)
    chapters = {f"entries/chapters/{n}.md": f"# Chapter {n}\n\nProse.\n" for n in (1, 2)}
    book.commit_files(chapters | {"places/weir.md": place("Gold"), WEN: person("Wen", "- Gold is heavy")})
    context = book.cli("context", "--as", "Wen", "--until", "Chapter 1").stdout
    assert "Reeds" in context and "Gold" not in context


def test_until_keeps_redacted_words_out(story):
    book = story({"places/weir.md": place("Reeds grow at Gold Lane.")}, git=True)
    write_chapter(book, 1)
    book.write({"places/weir.md": place("Reeds grow at [REDACTED:text].")})
    context = book.cli("context", "--as", "Wen", "--until", "Chapter 1").stdout
    assert "Reeds" in context and "Gold" not in context


def test_until_places_a_chapter_that_is_only_proposed(story):
    chapters = {
        "entries/chapters/2026-03-01-a.md": "# Rain\n",
        "entries/chapters/2026-03-02-b.md": "# Snow\n\nStatus: proposed\n",
        "entries/chapters/2026-03-03-c.md": "# Thaw\n",
    }
    book = story(chapters | {WEN: person("Wen", "- Reeds (in Rain)\n- Eels (in Snow)\n- Gold (in Thaw)")})
    context = book.cli("context", "--as", "Wen", "--until", "Snow").stdout
    assert "Reeds" in context and "Eels" in context and "Gold" not in context


def test_a_tag_that_is_a_word_of_the_fact_stays(story):
    book = story({WEN: person("Wen", "- Ask #ferry for oars\n- It is in #weir", "- Ask #mill for oars")})
    assert "- Ask #ferry for oars\n- It is in #weir\n" in book.cli("context", "--as", "Wen").stdout
    assert book.cli_json("knows", "Ask #mill for oars")["knows"] == []


@pytest.mark.slow
def test_until_places_a_revised_chapter_where_its_first_version_was(story):
    book = story({}, git=True)
    book.write({"places/weir.md": place("Reeds")})
    first = write_chapter(book, 1, "Known to: Wen")
    book.write({"places/weir.md": place("Gold")})
    book.cli("tell", "Wen", "Gold is heavy", "--date", "2026-03-02")
    write_chapter(book, 2, "Known to: Wen")
    book.write({first: book.read(first).replace("Prose1.", "Better.")})
    book.save("Carry the story on", "--date", "2026-03-09")
    context = book.cli("context", "--as", "Wen", "--until", "Chapter 1").stdout
    assert re.findall(r"Reeds|Better|Gold|Prose\d|earlier", context) == ["Reeds", "Better"]


@pytest.mark.parametrize("titles", [("Chapter 1", "Chapter 2"), ("Rain", "Snow")])
@pytest.mark.slow
def test_until_leaves_out_what_came_with_a_later_draft(story, titles):
    first, second = titles
    book = story({}, git=True)
    book.write({"places/weir.md": place("Reeds"), WEN: person("Wen", more="## Role\n\nFerryman")})
    book.write({"drafts/a.md": f"# {first}\n\nBy [the weir](../places/weir.md).\n"})
    book.cli("tell", "Wen", "Eels bite", "--in", first)
    book.cli("tell", "Wen", "The tide is late")
    book.save("Carry the story on", "--date", "2026-03-02")
    book.write({"places/weir.md": place("Gold"), WEN: book.read(WEN).replace("Ferryman", "Gold king")})
    book.write({"drafts/b.md": f"# {second}\n\nFar from [the weir](../places/weir.md).\n"})
    book.cli("tell", "Wen", "Gold is heavy")
    for published in (None, first, second):
        if published:
            book.cli("publish", published)
        for is_saved in (False, True):
            if is_saved:
                book.save("Carry the story on", "--date", "2026-03-02")
            context = book.cli("context", "--as", "Wen", "--until", first).stdout
            expected = ["Ferryman", "Eels", "tide", "Reeds"]
            assert re.findall("Ferryman|Eels|tide|Reeds|Gold", context) == expected, (published, is_saved)


def test_until_a_draft_takes_in_earlier_drafts_and_ignores_outlines(story):
    drafts = {f"drafts/{n}.md": f"# Chapter {n}\n\n{'It rained. ' * 90}\n" for n in (1, 2)}
    book = story(drafts | {"drafts/3.md": "# Chapter 3\n\nThey flee.\n"}, git=True)
    book.write({"places/weir.md": place("Reeds")})
    book.cli("tell", "Wen", "Eels bite", "--in", "Chapter 1")
    book.cli("tell", "Wen", "Gold is heavy", "--in", "Chapter 3")
    context = book.cli("context", "--as", "Wen", "--until", "Chapter 2").stdout
    assert re.findall("Eels|Reeds|Gold", context) == ["Eels", "Reeds"]


def test_until_starts_a_person_who_was_saved_with_two_chapters(story):
    book = story({WEN: None, ILSE: person("Ilse", "- Carp are shy (from Tomas)")}, git=True)
    book.write({f"entries/chapters/{n}.md": f"# Chapter {n}\n\nProse.\n" for n in (1, 2)})
    book.write({WEN: person("Wen", "- Eels bite\n- Gold is heavy (from Ilse)"), "places/a.md": place("Gold")})
    book.save("Carry the story on", "--date", "2026-03-02")
    context = book.cli("context", "--as", "Wen", "--until", "Chapter 1").stdout
    assert "Eels bite" in context and "Gold" not in context
    assert "Carp are shy" in book.cli("context", "--as", "Ilse", "--until", "Chapter 1").stdout


def test_until_leaves_out_a_doubtful_citation(story):
    sure = ["chapter 1", "at the end of Chapter 1", "from Ilse, in Chapter 1", "ch. 1, at the weir"]
    doubtful = [
        *("sometime after ch. 1", "not in Chapter 1", "Volume II, chapter 1", "chapter 1 or later"),
        *("hinted in Chapter 1; told in the epilogue", "chapter 1, confirmed in chapter 9", "chapter 1?"),
    ]
    brackets = [*sure, "after Chapter 1", *doubtful]
    book = story({}, git=True)
    write_chapter(book, 1)
    write_chapter(book, 2)
    book.write({WEN: person("Wen", "\n".join(f"- Eels{n}q ({text})" for n, text in enumerate(brackets)))})
    assert shown(book, brackets, "Eels", "--as", "Wen", "--until", "Chapter 1") == sure
    assert shown(book, brackets, "Eels", "--as", "Wen", "--until", "Chapter 2") == [*sure, "after Chapter 1"]


@pytest.mark.parametrize(
    ("role", "expected"),
    [
        ("Cook, and secretly a Gold agent", "Cook"),
        ("Cook who is really the Gold heir", "Cook"),
        ("Cook and secretly hoarding Gold", "Cook"),
        ("Cook, not knowing of the Gold", "Cook"),
        ("- Cook\n- Secretly Ilse's Gold twin", "- Cook"),
        ("Cook, and really good at it", "Cook, and really good at it"),
    ],
)
def test_a_true_identity_or_a_lie_is_an_aside(story, role, expected):
    record = person("Wen", "- Eels bite (lie: Gold)\n- It rains (a lie, for Gold)", more=f"## Role\n\n{role}")
    context = story({WEN: record}).cli("context", "--as", "Wen").stdout
    assert f"## Role\n\n{expected}\n\n## Knows\n\n- Eels bite\n- It rains\n" in context


def test_a_critic_markup_comment_stays_out(story):
    book = story({"places/weir.md": place("Reeds {>>and Gold<<} grow.")})
    assert "Gold" not in (context := book.cli("context", "--as", "Wen").stdout) and "grow." in context


def test_a_guess_admits_nobody(story):
    guesses = [
        "Wen?",
        "Wen (?)",
        "?Wen",
        "[[Wen]]?",
        "maybe Wen",
        "Wen (perhaps)",
        "Wen (ch. 2?)",
        "all?",
    ]
    heads = [f"Known to: Ilse, {guess}" for guess in guesses]
    book = story({f"places/{n}.md": place(f"Gold{n}q", head) for n, head in enumerate(heads)})
    assert shown(book, heads, "Gold", "--as", "Wen") == []
    assert shown(book, heads, "Gold", "--as", "Ilse") == heads


@pytest.mark.slow
def test_until_a_chapter_that_was_written_after_a_later_one(story):
    book = story({"places/weir.md": place("Reeds")}, git=True)
    book.cli("tell", "Wen", "Eels bite")
    write_chapter(book, 1)
    book.cli("tell", "Wen", "Gold is heavy")
    book.write({"places/weir.md": place("Gold")})
    write_chapter(book, 3)
    book.edit(WEN, "## Knows\n\n", "## Knows\n\n- Carp are shy (in Chapter 2)\n- Gold shines\n")
    write_chapter(book, 2)
    context = book.cli("context", "--as", "Wen", "--until", "Chapter 2").stdout
    assert re.findall("Carp|Eels|Reeds|Gold", context) == ["Carp", "Eels", "Reeds"]


def test_a_second_sentence_that_brings_in_a_name_is_an_aside(story):
    beliefs = "## Believes\n\n- The spring is sweet. Corvin fouled it.\n- The dog is lost. She misses it.\n"
    text = story({WEN: person("Wen", more=beliefs)}).cli("context", "--as", "Wen").output
    assert "The spring is sweet." in text and "Corvin" not in text and "She misses it." in text
