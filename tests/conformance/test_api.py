"""`threadbook.check`, and the schema of its report."""

import json
import pickle
import sys

import pytest
from jsonschema import Draft202012Validator

import threadbook
from fake_secrets import fake
from repo import PROJECT, WHY


@pytest.mark.slow
def test_the_report_is_the_commands_and_fits_its_schema(book):
    book.write({"entries/count.md": "# Tree count\n\nNone.\n"})
    book.commit("wip")
    book.append({"state.md": f"\n{fake('github')}\n", f"raw/{fake('npm')}.txt": fake("stripe")})
    report = threadbook.check(book.path / "people")
    printed = json.loads(book.spawn("check", "--format", "json", check=False).stdout)

    assert report.as_json() == printed
    assert str(report) + "\n" == book.spawn("check", "--all", check=False).stdout
    assert not report and not report.ok
    assert [finding.rule for finding in report.errors] == [
        "history-rewritten",
        "secret-found",
        "secret-found",
        "secret-in-history",
    ]
    assert "commit-subject" in {finding.rule for finding in report.warnings}
    assert "entries/count.md:3" in str(report.errors[0])
    assert not any(fake(kind) in f"{report!r} {report}" for kind in ("github", "npm", "stripe"))

    schema = json.loads((PROJECT / "schemas/report.json").read_text("utf-8"))
    Draft202012Validator.check_schema(schema)
    Draft202012Validator(schema).validate(printed)
    assert list(printed) == list(schema["properties"])
    assert list(printed["summary"]) == list(schema["properties"]["summary"]["properties"])
    assert list(printed["findings"][0]) == list(schema["$defs"]["finding"]["properties"])


def test_no_field_of_a_finding_holds_a_secret(book):
    token = fake("github")
    book.write({f"places/{token}.md": f"# Gate\n\n[The key]({token}-lost.md)\n"})
    report = threadbook.check(book.path)
    assert "link-broken" in {finding.rule for finding in report.errors}
    assert token.encode() not in pickle.dumps(report)
    assert pickle.loads(pickle.dumps(report)) == report


def test_the_options_are_the_commands(book):
    assert threadbook.check(book.path, strict=True)
    book.write({"raw/new.md": "Frost at dawn.\n"})
    book.git("add", "-A")
    assert threadbook.check(book.path) and not threadbook.check(book.path, strict=True)
    staged = threadbook.check(book.path, staged=True, message="\ufeffwip\r\n\r\nNo time.\r\n")
    assert [finding.rule for finding in staged.findings] == ["commit-subject"]

    old = book.commit("wip" + WHY)
    assert threadbook.check(book.path)
    assert [finding.commit for finding in threadbook.check(book.path, base="start").errors] == [old]
    book.git("reset", "--hard", "start")
    assert [finding.rule for finding in threadbook.check(book.path, before=old).errors] == ["history-removed"]


@pytest.mark.parametrize(
    ("folder", "options", "words"),
    [
        ("gone", {}, "is not a folder"),
        (".", {"base": "nowhere"}, "nowhere"),
        (".", {"base": "start", "staged": True}, "exclude each other"),
        (".", {"message": "Plant pears"}, "goes with `staged`"),
    ],
)
def test_what_cannot_be_checked_raises(book, folder, options, words):
    with pytest.raises(threadbook.ThreadbookError, match=words) as caught:
        threadbook.check(book.path / folder, **options)
    assert caught.value.hint


def test_a_range_with_no_repository_raises(tmp_path):
    (tmp_path / "threadbook.yml").touch()
    with pytest.raises(threadbook.ThreadbookError, match="need a git repository"):
        threadbook.check(tmp_path, base="main")


def test_importing_the_package_loads_nothing(repo):
    script = "import sys; old = set(sys.modules); import threadbook; print(*set(sys.modules) - old)"
    assert repo.run(sys.executable, "-c", script).stdout.split() == ["threadbook"]
    assert threadbook.__all__ == ["Finding", "Report", "ThreadbookError", "check"]
    assert not hasattr(threadbook, "chek")
