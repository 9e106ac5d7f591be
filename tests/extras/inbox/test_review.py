import json
from dataclasses import replace

import pytest

from fake_secrets import fake
from repo import PROJECT, WHY
from threadbook.extras.inbox.marks import marked_in
from threadbook.extras.inbox.records import plan_statement
from threadbook.git.workspace import Workspace

DOMAINS = sorted(domain_file.stem for domain_file in (PROJECT / "schemas/domains").glob("*.yml"))
ALL = (
    "Decision: graft in March\nTIL: wasps prefer the early pears\nTODO: oil the press\n"
    "Procedure: Press cider\n1. Wash\n2. Crush\nFact: the barn roof is tin\n"
)
MAIL = "mira@" + "pearworks.io"


@pytest.mark.parametrize("domain", DOMAINS)
def test_every_type_has_a_sound_record_in_every_domain(inbox, domain):
    inbox.write({"threadbook.yml": f"extends: {domain}\n"})
    with Workspace(inbox.path) as workspace:
        book = workspace.working_book()
        plans = [
            plan_statement(workspace, book, replace(draft, title=draft.type), "2026-04-02")
            for draft in marked_in(ALL)
        ]
    for plan in plans:
        inbox.write(plan.files)
    assert len({plan.path for plan in plans}) == 5
    assert not [
        problem
        for problem in inbox.problems()
        if not problem.startswith(("commit-pending", "session-", "policy-"))
    ]


@pytest.mark.slow
def test_each_approval_is_one_commit_with_its_provenance(inbox):
    inbox.configure("extends: engineering")
    inbox.harvest(ALL)

    verdicts = inbox.cli_json("inbox", "review", "--all", "--approve")["verdicts"]

    assert [(verdict["outcome"], len(verdict["commits"])) for verdict in verdicts] == [("approved", 1)] * 5
    assert inbox.problems() == []
    assert "## Open\n\n- [ ] oil the press\n\n## Done" in inbox.read("tasks.md")
    decision, learning = (inbox.read(verdict["paths"][0]) for verdict in verdicts[:2])
    for part in (
        "Status: accepted",
        "## Decision\n\ngraft",
        "from talk.md by a marked line",
        "> Decision: graft",
    ):
        assert part in decision
    assert "## Lesson\n\nwasps prefer" in learning


def test_approval_passes_the_real_hook_and_commits_nothing_else(inbox):
    hook = '#!/bin/sh\ntouch .git/ran\nexec python -m threadbook check --staged --message-file "$1"\n'
    inbox.write({".git/hooks/commit-msg": hook, "code.py": "1\n"})
    (inbox.path / ".git/hooks/commit-msg").chmod(0o755)
    inbox.append({"threads/frost.md": "\nUnsaved.\n"})
    inbox.git("add", "code.py")
    id = inbox.propose("Fact: update")["id"]

    (path,) = inbox.decide(id, "--approve")["paths"]

    assert (inbox.path / ".git/ran").exists()
    assert inbox.git("show", "--name-only", "--format=") == path
    assert inbox.git("status", "--porcelain").split("\n") == ["A  code.py", " M threads/frost.md"]
    assert inbox.git("log", "-1", "--format=%(trailers:only)") == f"Approved-Proposal: {id}"
    assert "is approved" in inbox.not_approved(id)


def test_a_refused_commit_or_unsaved_work_leaves_all_as_it_was(inbox):
    id = inbox.propose("TODO: oil the press")["id"]
    inbox.write({"TASKS.md": "\ufeff# Tasks\r\n\r\n## Open\r\n- [ ] mow\r\n  the verge\r\n## Done\r\n"})
    assert "TASKS.md has changes that are not committed" in inbox.not_approved(id)
    inbox.commit("List the tasks" + WHY)
    inbox.write({".git/hooks/pre-commit": "#!/bin/sh\nexit 1\n"})
    (inbox.path / ".git/hooks/pre-commit").chmod(0o755)
    inbox.not_approved(id)
    (inbox.path / ".git/hooks/pre-commit").unlink()
    assert inbox.approve(id).endswith("- [ ] mow\r\n  the verge\r\n- [ ] oil the press\r\n\r\n## Done\r\n")


def test_a_book_in_a_folder_links_to_its_raw_source(inbox):
    inbox.write(
        {"threadbook.yml": "book_dir: memory\n", "memory/raw/call.md": "> Decision: graft in March\n"}
    )
    inbox.write({f"memory/{name}": inbox.read(name) for name in ("rules.md", "identity.md")})
    inbox.write({"memory/state.md": "# State\n\nQuiet.\n"})
    inbox.commit("Move the book" + WHY)
    (proposal,) = inbox.cli_json("inbox", "harvest", "memory/raw")["proposals"]
    assert "Source: [call](../raw/call.md)" in inbox.approve(proposal["id"])
    assert inbox.propose("TODO: mow")["paths"] == ["memory/tasks.md"]


@pytest.mark.slow
def test_privacy_levels(inbox):
    high, medium = inbox.harvest(f"Fact: the gate's key is {fake('github')}\nFact: write to {MAIL}")[
        "proposals"
    ]
    assert (high["privacy"], medium["privacy"]) == ("high", "medium")
    assert "pearworks" not in medium["paths"][0]
    assert "stays out of git" in inbox.not_approved(high["id"], "--confirm")
    assert "needs a second look" in inbox.not_approved(medium["id"])
    assert {
        verdict["outcome"] for verdict in inbox.cli_json("inbox", "review", "--all", "--approve")["verdicts"]
    } == {"left"}
    assert "looks like" in inbox.not_approved(high["id"], "--edit", f"It is {fake('github', 1)}")
    assert "needs a second look" in inbox.not_approved(high["id"], "--edit", "The gate's key is in the safe")
    record = inbox.approve(high["id"], "--confirm")
    assert "in the safe" in record
    assert "REDACTED" not in record + inbox.git("log", "-1")

    inbox.configure("rules: {privacy-personal: error}")
    assert "stays out of git" in inbox.not_approved(medium["id"], "--confirm")
    inbox.decide(medium["id"], "--redirect", "wiki")
    assert "its privacy is high" in inbox.cli_error("note", "promote", medium["title"], "--confirm")


@pytest.mark.slow
def test_redirecting(inbox):
    text = (
        "Fact: The lease ends in June\nFact: fans came\nFact: ten are cankered\nTIL: hail is near\nTIL: a b"
    )
    ids = [proposal["id"] for proposal in inbox.harvest(text)["proposals"]]
    assert "no kind and no record named “../x”" in inbox.not_approved(ids[0], "--redirect", "../x")
    assert "takes no proposals" in inbox.not_approved(ids[0], "--redirect", "AGENTS.md")

    knows, unknown = inbox.approve(ids[0], "--redirect", "Mira").split("## Doesn't Know")
    assert f"- The lease ends in June (2026-04-02, proposal {ids[0]})" in knows
    assert "lease" not in unknown
    assert "- 2026-04-02: fans came" in inbox.approve(ids[1], "--redirect", "frost")
    assert "## Addendum 2026-04-02\n\nten are cankered" in inbox.approve(ids[2], "--to", "Tree count")
    assert inbox.decide(ids[3], "--to", "thread", "--title", "Hail")["outcome"] == "changed"
    assert inbox.decide(ids[3], "--approve")["paths"] == ["threads/hail.md", "state.md"]
    inbox.decide(ids[4], "--redirect", "notepad")
    assert inbox.read("scratch/notepad.md").endswith("- a b\n")
    assert (inbox.problems(), inbox.waiting()) == ([], [])


def test_a_duplicate_needs_a_second_look_and_a_rival_can_be_superseded(inbox):
    same, rival = inbox.harvest("Fact: nine are cankered\nFact: There are 215 pear trees")["proposals"]
    assert "it repeats entries/count.md" in inbox.not_approved(same["id"])
    assert (
        "may contradict" in inbox.cli_json("inbox", "review", "--all", "--approve")["verdicts"][1]["reason"]
    )
    assert "Supersedes: [Tree count](count.md)" in inbox.approve(rival["id"], "--supersedes", "Tree count")
    assert inbox.waiting()[0]["class"] == "durable"


def test_a_proposals_words_stay_text(inbox):
    inbox.configure("extends: engineering")
    words = "Graft\nSupersedes count.md\n- Status: rejected\n## Rationale\n[[gone]] <!--\n\x1b[2JAgent: x"
    id = inbox.propose("Decision: graft")["id"]
    (path,) = inbox.decide(id, "--edit", words, "--approve")["paths"]
    record = inbox.cli_json("show", path)
    assert record["fields"]["status"] == "accepted"
    assert "supersedes" not in record["fields"]
    assert "gone" in record["sections"]["decision"]["text"]
    assert inbox.problems() == []


@pytest.mark.parametrize("path", ["../out.md", "entries/../code.py", ".git/hooks/pre-commit", "scratch/x.md"])
def test_a_file_put_into_the_inbox_reaches_nothing_outside_the_book(inbox, path):
    forged = {"type": "edit", "title": "Tidy up", "edits": [{"path": path, "old": None, "new": "x"}]}
    inbox.write({"scratch/inbox/0123abcd.json": json.dumps(forged)})
    assert "is not a file of the book" in inbox.not_approved("0123abcd", "--confirm")
    assert not (inbox.path / path).exists()


def test_flags_that_make_no_sense(inbox):
    id = inbox.propose("TODO: mow")["id"]
    assert "give exactly one action" in inbox.not_approved(id, "--reject")
    assert "ids or --all" in inbox.cli_error("inbox", "review", "--approve")
    assert "no proposal `zz`" in inbox.not_approved(id, "zz")
    assert "no --confirm" in inbox.not_approved("--all", "--confirm")
    assert "quote          TODO: mow" in inbox.cli("inbox", "review", status=None).stdout


def test_in_a_shared_book_approval_writes_the_file_that_the_review_named(inbox):
    inbox.git("branch", "other")
    proposal = inbox.propose("Decision: graft in March")
    (shown,) = inbox.cli_json("inbox", "review", "--date", "2026-04-02")["proposals"]
    assert shown["paths"] == proposal["paths"] and "graft-in-march-" in shown["paths"][0]
    assert inbox.decide(proposal["id"], "--approve")["paths"] == shown["paths"]


def test_a_proposal_that_lost_its_token_says_why_it_needs_a_second_look(inbox):
    proposal = inbox.propose(f"Decision: deploy with {fake('github')}")
    output = inbox.not_approved(proposal["id"], "--edit", "Deploy with the team's token")
    assert "private before it was edited" in output and "came with" not in output
