"""`save` and `check --fix` add what an editable stub lacks."""

import pytest

SECTIONS = "## Knows\n\n## Doesn't Know\n"


@pytest.mark.parametrize("command", ["save", "fix"])
def test_stubs_are_completed_in_their_own_style(orchard, command):
    stubs = {
        "people/noor.md": ("\ufeff# Noor\r\n\r\nPicker", "\r\n\r\n## Knows\r\n\r\n## Doesn't Know\r\n"),
        "people/ivo.md": ("# Ivo\n\n### Knows\n\n* It froze\n", "\n### Doesn't Know\n"),
        "people/Old McRae.md": ("", "# Old McRae\n\n" + SECTIONS),
    }
    orchard.write({path: before for path, (before, _) in stubs.items()})
    orchard.write(
        {"people/aunt-bea.md": "---\ntags: [kin]\n---\nKeeps bees.\n", "threads/wasps.md": "# Wasps\nMany.\n"}
    )
    output = orchard.cli("check", "--fix").stdout if command == "fix" else "".join(orchard.save()["notes"])
    assert "Added to people/ivo.md: Doesn't Know." in output
    files = {path: data.decode() for path, data in orchard.files().items()}
    assert {path: files[path] for path in stubs} == {path: "".join(parts) for path, parts in stubs.items()}
    assert files["people/aunt-bea.md"] == "---\ntags: [kin]\n---\n# Aunt Bea\n\nKeeps bees.\n\n" + SECTIONS
    assert files["threads/wasps.md"] == "# Wasps\n\nStatus: active\n\nMany.\n"
    assert command == "fix" or orchard.git("status", "--porcelain") == ""


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("people/noor.md", "# Noor\n\n## Knwos\n\n- It froze\n\n## Doesn't Know\n"),
        ("people/noor.md", "# Noor\n\n```\nunclosed\n"),
        ("entries/decisions/spray.md", "# Spray\n\nStatus: proposed\n\nIn May.\n"),
    ],
    ids=["misspelt", "open code block", "entry"],
)
def test_what_needs_a_person_is_left_as_it_is(configured, path, text):
    book = configured("extends: engineering\n")
    book.write({path: text})
    book.cli("check", "--fix", status=1)
    assert not book.save(status=1)["saved"] and book.read(path) == text


def test_a_dry_run_and_a_failed_save_add_nothing(orchard):
    orchard.write({"people/noor.md": "# Noor\n"})
    assert orchard.save("Meet Noor", "--dry-run")["commits"]
    orchard.save("wip", status=1)
    assert orchard.read("people/noor.md") == "# Noor\n"


@pytest.mark.parametrize("sign", ["%%", "<!--"])
def test_an_unclosed_comment_that_stops_a_stub_is_named(orchard, sign):
    orchard.write({"people/noor.md": f"# Noor\n\n{sign} ask her\n"})
    output = orchard.cli("save", "-m", "Meet Noor", "--why", "She picks the north rows", status=1).stdout
    assert "people/noor.md:3: this comment is never closed" in output
