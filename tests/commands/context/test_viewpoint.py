"""`--as` and `--until`: all that a person knows, and nothing else."""

import random
import re

import pytest

NAMES = ["Mira", "Tomas", "Wen Li", "Zoé"]
EMPTY = {"people/mira.md": None, "entries/count.md": None}


def person(name, knows=(), unknown=(), more=""):
    lists = ("".join(f"- {fact}\n" for fact in facts) for facts in (knows, unknown))
    return "# {}\n\n## Knows\n\n{}\n## Doesn't Know\n\n{}\n{}".format(name, *lists, more)


def seen(book, *args):
    """The planted words in the text, which must be all that any other form shows too."""
    forms = [book.cli("context", *args, *form).stdout for form in ((), ("--format", "json"), ("--explain",))]
    text, *others = (set(re.findall(r"(?i)zq\d+", form)) for form in forms)
    assert all(words <= text for words in others)
    return text


class Plants:
    def __init__(self, seed):
        self.chance, self.count, self.known = random.Random(seed), 0, set()

    def secret(self):
        self.count += 1
        return f"zq{self.count}"

    def open(self):
        self.known.add(word := self.secret())
        return word


@pytest.mark.parametrize("seed", range(8))
def test_no_planted_fact_leaks_and_every_known_one_is_there(book_with, seed):
    plants = Plants(seed)
    chance, secret, known = plants.chance, plants.secret, plants.open
    me, other, third = chance.sample(NAMES, 3)
    denied, title, file, reworded = f"The {secret()} is sold", secret(), secret(), f"A {secret()} went"
    marks = [
        me,
        f"{other}, {me}",
        f"{other} and {me}",
        "everyone",
        f"all but {other}",
        "[her](../people/me.md)",
    ]
    bars = [
        other,
        f"everyone, except {me}",
        f"all but {other}, {me}",
        f"~~{me}~~",
        f"{other} (not {third}, {me})",
    ]
    bars += [
        f"everyone\nNot known to: {me}",
        "nobody",
        f"{me}'s aunt",
        f"{other} <!-- , {me} -->",
        "all but them",
    ]
    bars += [f"everyone\nexcept {me}", f"everyone; {me} excluded", f"all (but not {me})"]
    hiding = [
        lambda: f"<!-- {secret()} -->",
        lambda: f"Rain <!-- {secret()} --> fell %% {secret()} %% on {known()}.",
        lambda: f"%%\n\n## {secret()}\n\n- {secret()}\n\n%%",
        lambda: f"See [{secret()}](../threads/{file}.md) and ![{secret()}](../raw/{secret()}.png).",
        lambda: f"See [[{title}]], [[{file}|{secret()}]] and threads/{file}.md.",
        lambda: f'See <a href="../threads/{file}.md">{secret()}</a>.',
        lambda: f"See [{(ref := secret())}] and [{secret()}][{ref}].\n\n[{ref}]: ../threads/{file}.md",
        lambda: "They say " + denied.upper().replace(" IS", "\n*is*") + ".",
        lambda: f"- {known()}\n- {reworded}",
        lambda: (
            f"## Aside\n\nKnown to: {other}\n\n{secret()}\n\n### Deeper\n\n{secret()}\n\n## On\n\n{known()}"
        ),
    ]
    knows = [
        f"The {known()} is dry (from {other}, session 1)",
        f"The [{known()}](../threads/{file}.md) leaks %% {secret()} %%",
        f"A {known()} is in [[{title}]] (session 1, in [{title}](../threads/{file}.md))",
        f"She doesn't know:\n  - The {secret()} burned",
        denied,
    ]
    notes = f"## Role\n\n{known()} <!-- {secret()} -->\n\n"
    notes += f"## Secrets\n\n{secret()}\n\n## Last Interaction\n\n{secret()}\n"
    files = {
        "people/me.md": f"---\nplan: {secret()}\n---\n"
        + person(me, chance.sample(knows, len(knows)), [f"{denied} ^sale", secret()], notes),
        "people/other.md": person(
            f"{other}\n\nKnown to: everyone", [secret(), f"{reworded} ^sale"], [secret()]
        ),
        "people/third.md": person(third, [secret()]),
        f"people/{secret()}.md": person(secret()),
        "state.md": f"# State\n\n{secret()}\n",
        "identity.md": f"# Identity\n\n{secret()}\n",
        "rules.md": f"# Rules\n\n## Constitution\n\n{known()}\n\n## Workflow\n\n{secret()}\n",
        "session-log.md": f"Known to: all\n\n## 2026-03-01 Session 1: {secret()}\n\n{secret()}\n",
        f"threads/{file}.md": f"# {title}\n\nWhen: frost\n\n{secret()}\n\n## Clue\n\nKnown to: {me}\n",
        "threads/title.md": f"# {denied}\n\nKnown to: {me}\n\n{secret()}\n",
        f"threads/{denied.replace(' ', '-')}.md": f"# Sale\n\nKnown to: {me}\n",
        "threads/hidden.md": f"# {secret()}\n\n%%\nKnown to: {me}\n%%\n",
        "entries/old.md": f"# {(old := secret())}\n\nKnown to: {me}\n",
        "entries/new.md": f"# {known()}\n\nSupersedes: {old}\nSource: raw/{secret()}.txt\nKnown to: {me}\n",
        "entries/closed.md": f"# {secret()}\n\nKnown to: {me}\n\n## Addendum\n\nKnown to: {other}\n",
        "entries/opened.md": f"# {known()}\n\nKnown to: {other}\n\n## Addendum\n\nKnown to: {me}\n",
    }
    for bar in bars:
        folder = chance.choice(["threads", "entries", "places", "drafts"])
        files[f"{folder}/{secret()}.md"] = f"# {secret()}\n\nKnown to: {bar}\n\n{secret()}\n"
    for mark in marks:
        body = "\n\n".join(hide() for hide in chance.sample(hiding, 4))
        text = f"---\nplan: {secret()}\n---\n# {known()}\n\nKnown to: {mark}\n\n{body}\n"
        files[f"{chance.choice(['threads', 'entries', 'places'])}/{known()}.md"] = text
    book = book_with(EMPTY | files, git=False)
    assert seen(book, "--as", me) == plants.known
    tight = book.cli("context", "--as", me, "--about", "frost", "--budget", 250, "--format", "json").stdout
    assert set(re.findall(r"zq\d+", tight)) <= plants.known


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.slow
def test_until_in_a_book_that_was_written_by_hand_in_one_commit(book_with, seed):
    plants = Plants(seed)
    chance, files, facts, learnt, log = plants.chance, {}, [], {}, ""
    for n in range(1, 4):
        words = learnt[n] = [plants.secret() for _ in range(13)]
        title = f"Chapter {n}: {words[0]}" if seed % 2 else words[0]
        name = f"2026-03-0{2 * n}-{words[1]}"
        files[f"entries/chapters/{name}.md"] = f"# {title}\n\nKnown to: Mira\n\n{words[2]}\n"
        files[f"places/{words[3]}.md"] = f"# Barn\n\nKnown to: Mira (since chapter {n})\n"
        log += f"## 2026-03-0{2 * n} Session {n}: writing\n\nWrote it.\n\n"
        link = f"../../entries/chapters/{name}.md"
        first = f"../../{next(iter(files))}"
        facts += [
            f"{words[4]} (chapter {n})",
            f"{words[5]} (from Tomas in Chapter {['One', 'II', 'three'][n - 1]})",
            f"{words[6]} (session {n})",
            f"{words[7]} (2026-03-0{2 * n})",
            f"{words[8]} ([there]({link}))",
            f"{words[9]} is in [the ledger]({first}) (from Tomas, session {n})",
            f"Chapter {n}:\n  - {words[10]}",
            f"{words[11]} (in {title})",
        ]
        files["beliefs"] = files.get("beliefs", "") + f"- {words[12]} (ch. {n})\n"
    never = [
        f"{plants.secret()} ({source})" for source in ("chapter 9", "session 9", "2027-01-01", "scene 1")
    ]
    unplaced = [f"{plants.secret()} ({source})" for source in ("from Tomas", "1888-05-06")]
    facts += [*never, *unplaced, f"{plants.open()} is her home"]
    chance.shuffle(facts)
    files["people/characters/mira.md"] = person("Mira", facts, more=f"## Believes\n\n{files.pop('beliefs')}")
    files["threads/now.md"] = f"# {plants.secret()}\n\nKnown to: Mira\n"
    book = book_with(EMPTY | files | {"session-log.md": log}, "fiction")
    for n in (1, 2):
        plants.known.update(learnt[n])
        assert seen(book, "--as", "Mira", "--until", f"Chapter {n}") == plants.known


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.slow
def test_until_in_a_book_that_was_written_with_tell_and_save(book_with, seed):
    plants = Plants(seed)
    book, learnt, mira = book_with(EMPTY, "fiction"), {}, "people/characters/mira.md"
    book.write(
        {
            mira: person(
                "Mira", [f"{plants.open()} is home"], more=f"## Role\n\n{plants.open()}\n\n## Believes\n\n"
            )
        }
    )
    # All on one day, and chapter 2 is put in after chapter 3.
    for n in (1, 3, 2):
        title, told, cited, noted, belief = words = [plants.secret() for _ in range(5)]
        book.write({f"drafts/{title}.md": f"# Chapter {n}: {title}\n\nKnown to: Mira\n\nRain.\n"})
        book.cli("tell", "Mira", f"{cited} is cited", "--new", "--in", title, "--date", "2026-03-02")
        book.cli("tell", "Mira", f"{told} is told", "--new", "--date", "2026-03-02")
        if n == 2:
            drafted = seen(book, "--as", "Mira", "--until", title)
            assert drafted == plants.known | {*learnt[1], cited}
        book.cli("publish", title, "--date", "2026-03-02")
        book.write({mira: book.read(mira).replace("## Knows\n\n", f"## Knows\n\n- {noted} is noted\n")})
        book.write({mira: book.read(mira).replace("## Believes\n\n", f"## Believes\n\n- {belief}\n")})
        book.save("Carry the story on", "--date", "2026-03-02")
        learnt[n] = words
    if seed:
        book.cli("new", "chapter", "Chapter 1: again", "--supersedes", "Chapter 1", "--date", "2026-03-03")
        book.cli("rename", "Mira", "Mira Vale")
    assert seen(book, "--as", "Mira", "--until", "Chapter 1") == plants.known | set(learnt[1])
    # What was noted with no provenance after chapter 3 was written may stem from there.
    assert seen(book, "--as", "Mira", "--until", "Chapter 2") == plants.known | {*learnt[1], *learnt[2][:3]}
    assert seen(book, "--as", "Mira") == plants.known.union(*learnt.values())


def test_a_new_draft_at_the_end_knows_all_but_other_drafts(book_with):
    facts = ["zq1 (session 1)", "zq2 (session 2)", "zq3", "zq4 (session 2, in [[Far]])"]
    book = book_with(
        {"entries/chapters/a.md": "# Rain\n", "drafts/far.md": "# Far\n", "drafts/next.md": "# Next\n"},
        "fiction",
    )
    book.write({"people/mira.md": person("Mira", facts)})
    assert seen(book, "--as", "Mira", "--until", "Next") == {"zq1", "zq2", "zq3"}


def test_a_constitution_that_gives_a_fact_away_is_an_error(book_with):
    book = book_with(
        {"rules.md": "# Rules\n\n## Constitution\n\nNever say that the lease ends in June.\n"}, git=False
    )
    message = book.refusal("context", "--as", "Mira")
    assert "rules.md" in message and "June" not in message


def test_a_book_in_a_folder_of_a_larger_repository(book_with):
    book = book_with(domain="fiction")
    (book.path / "novel").mkdir()
    book.git("mv", *book.git("ls-tree", "--name-only", "HEAD").split(), "novel")
    book.commit_files(
        {"novel/entries/chapters/a.md": "# Rain\n", "novel/people/mira.md": person("Mira", ["zq1"])}
    )
    learnt = book.commit_files(
        {"novel/entries/chapters/b.md": "# Snow\n", "novel/people/mira.md": person("Mira", ["zq1", "zq2"])}
    )
    shown = book.cli("context", "--as", "mira.md", "--until", "Rain", cwd="novel/people").stdout
    assert "zq1" in shown and "zq2" not in shown
    assert learnt[:8] in book.cli("knows", "zq2", cwd="novel").stdout
