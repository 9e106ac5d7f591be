""".threadbook/run: its pin, and how it finds or installs the checker."""

import json
import os
import py_compile
import re
import shlex
import shutil
import subprocess
import sys
import time
from pathlib import Path

import copier
import pytest
from jinja2 import Environment, FileSystemLoader

from ci_hosts import GitHub
from repo import PROJECT, WHY, Repo
from threadbook.extras.search.semantic import model_folder

pytestmark = pytest.mark.slow

# A package that builds with no download, and says how it was started.
STAND_IN = {
    "pyproject.toml": '[build-system]\nrequires = []\nbuild-backend = "back"\nbackend-path = ["checker"]\n',
    "checker/back.py": """
from zipfile import ZipFile
def build_wheel(folder, *_):
    info, name = "threadbook-0.dist-info/", "threadbook-0-py3-none-any.whl"
    with ZipFile(f"{folder}/{name}", "w") as wheel:
        wheel.write("checker/stand_in.py", "stand_in.py")
        wheel.writestr(info + "METADATA", "Metadata-Version: 2.1\\nName: threadbook\\nVersion: 0\\n")
        wheel.writestr(info + "WHEEL", "Wheel-Version: 1.0\\nRoot-Is-Purelib: true\\nTag: py3-none-any\\n")
        wheel.writestr(info + "entry_points.txt", "[console_scripts]\\nthreadbook = stand_in:main\\n")
        wheel.writestr(info + "RECORD", "")
    return name
""",
    "checker/stand_in.py": """
import sys
def main():
    print("first", sys.argv[1:], sys.stdin.read())
    return 7
""",
}


def pin_of(book):
    lines = re.findall("^(?:source|commit)=.*", (book / ".threadbook/run").read_text(), re.MULTILINE)
    return dict(shlex.split(line)[0].split("=", 1) for line in lines)


def environment(folder, origin):
    """As an installer leaves it. Returns the file that says where its checker came from."""
    record = folder / "lib/python3.11/site-packages/threadbook-0.1.0.dist-info/direct_url.json"
    record.parent.mkdir(parents=True)
    record.write_text(json.dumps(origin))
    (folder / "bin").mkdir()
    (folder / "bin/threadbook").write_text('#!/bin/sh\necho "mine $*"\n')
    (folder / "bin/threadbook").chmod(0o755)
    return record


@pytest.fixture
def bare(ci_book, path_with, offline, tmp_path):
    """A book on a machine with Python and git, but no checker and no network."""
    ci_book.env = offline | {"XDG_CACHE_HOME": str(tmp_path / "cache"), "PATH": path_with("python3", "git")}
    return ci_book


def refused(book, *words):
    done = book.launch("check", check=False)
    assert (done.returncode, done.stdout) == (2, "") and all(word in done.stderr for word in words), (
        done.stderr
    )


def test_the_real_install_outlives_a_kill_and_a_race_and_then_serves_a_job(
    ci_book, path_with, offline, tmp_path
):
    cache = tmp_path / "a cache"
    env = {"XDG_CACHE_HOME": str(cache), "THREADBOOK": "", "PIP_COMPILE": "false"}
    hook = {"GIT_INDEX_FILE": str(ci_book.path / ".git/index"), "GIT_DIR": str(ci_book.path / ".git")}
    hook["PATH"] = path_with("python3", "git")
    traps = {f"{name}.py": "raise SystemExit('imported from the book')" for name in ("venv", "pip", "json")}
    ci_book.write(traps)

    def start():
        argv, pipe = [ci_book.path / ".threadbook/run", "--version"], subprocess.PIPE
        options = {"stdout": pipe, "stderr": pipe, "text": True, "start_new_session": True}
        return subprocess.Popen(argv, cwd=ci_book.path, env=os.environ | env | hook, **options)

    with start() as killed:
        while not list(cache.glob("threadbook/checkers/*/pyvenv.cfg")):
            assert killed.poll() is None, killed.stderr.read()
            time.sleep(0.02)
        os.killpg(killed.pid, 9)
    out, stderr = zip(*(process.communicate(timeout=900) for process in (start(), start())), strict=True)
    assert all(re.fullmatch(r"threadbook \S+\n", text) for text in out), stderr
    assert "".join(stderr).count("Installing Threadbook") == 1
    assert ci_book.git("status", "--porcelain").splitlines() == [f"?? {name}" for name in sorted(traps)]

    # Once it is there, the launcher needs no program at all.
    ci_book.env = env | offline | {"PATH": path_with()}
    assert ci_book.launch("--version").stdout == out[0]

    ci_book.env = env | offline
    host = GitHub(ci_book, tmp_path)
    host.send()
    ci_book.write({"docs/book/entries/count.md": "# No trees\n"})
    ci_book.commit("Correct the count of trees" + WHY)
    status, log = host.request()
    assert status == 1 and "title=history-rewritten" in log and "Installing" not in log, log


def test_uv_installs_the_pinned_commit_and_not_the_newest(bare, path_with, find_program, tmp_path):
    source = Repo.create(tmp_path / "stand in")
    source.write(STAND_IN)
    bare.pin(source="/nowhere", commit=(commit := source.commit("First")))
    source.write({"checker/stand_in.py": STAND_IN["checker/stand_in.py"].replace("first", "second")})
    source.commit("Second")
    bare.env |= {"PATH": path_with("python3", "git", find_program("uv"), "dirname", "realpath")}
    bare.env["THREADBOOK_SOURCE"] = source.path.as_uri()

    done = bare.launch("a b", "", "*", input="payload", check=False)
    assert (done.returncode, done.stdout) == (7, "first ['a b', '', '*'] payload\n"), done.stderr
    home = tmp_path / "cache/threadbook/checkers" / commit
    assert "uv = " in (home / "pyvenv.cfg").read_text()

    # An upgrade of the system takes the environment's Python away.
    (home / "bin/python").unlink()
    assert bare.launch(check=False).stdout.startswith("first")

    # With no pin, the folder is built as it is.
    bare.pin(source=source.path, commit="")
    del bare.env["THREADBOOK_SOURCE"]
    assert bare.launch(check=False).stdout.startswith("second")


# Installs at once a checker that prints its extras, and fails for those that $BROKEN names.
INSTALLER = """#!/bin/sh
for last; do :; done
[ "$1" = venv ] && mkdir -p "$last/bin" && exec ln -s /bin/sh "$last/bin/python"
home=${6%/bin/python} && packages=$home/lib/python3/site-packages
case $last in *"${BROKEN:-none}"*) exit 1 ;; esac
case $last in *mcp*) mkdir -p "$packages/mcp" ;; esac
case $last in *semantic*) mkdir -p "$packages/onnxruntime" "$packages/sqlite_vec" ;; esac
mkdir -p "$packages/threadbook-0.dist-info" && : >"$packages/threadbook-0.dist-info/direct_url.json"
printf '#!/bin/sh\\necho "%s"\\n' "$last" >"$home/bin/threadbook" && chmod +x "$home/bin/threadbook"
"""


@pytest.mark.parametrize("first", ["search", "mcp"])
def test_search_by_meaning_gets_its_extra(bare, repo, path_with, tmp_path, monkeypatch, first):
    (tmp_path / "uv").write_text(INSTALLER)
    (tmp_path / "uv").chmod(0o755)
    bare.pin(source=repo.path, commit=repo.commit("Start"))
    bare.env["PATH"] = path_with("python3", "git", "sh", "mkdir", "ln", "chmod", "date", tmp_path / "uv")

    def launch(*args):
        done = bare.launch(*args)
        return done.stdout.strip(), "Installing" in done.stderr, "no search by meaning" in done.stderr

    assert launch("search", "pears") == (".", True, False)
    monkeypatch.setenv("XDG_CACHE_HOME", bare.env["XDG_CACHE_HOME"])
    model_folder().mkdir(parents=True)
    (model_folder() / "tokenizer.json").touch()
    assert launch("search", "pears") == (".", False, True)
    assert launch("search", "pears", "--no-semantic") == launch("check") == (".", False, False)
    assert not launch("hook", "claude")[1]
    if first == "search":
        assert launch("-C", ".", "search", "--fetch-model") == (".[semantic]", True, False)
        assert launch("search", "pears") == (".[semantic]", False, False)
        assert launch("mcp") == (".[mcp,semantic]", True, False)
    else:
        bare.env["BROKEN"] = "semantic"
        assert launch("mcp") == (".[mcp]", True, True)
        del bare.env["BROKEN"]
        assert launch("search", "--fetch-model") == (".[mcp,semantic]", True, False)
    assert launch("mcp") == launch("search", "pears") == (".[mcp,semantic]", False, False)


def test_the_pin_is_the_template_s_source_and_commit_as_text(original_ci_book, template_repo):
    commit = template_repo.git("rev-parse", "HEAD")
    assert pin_of(original_ci_book.path) == {"source": str(template_repo.path), "commit": commit}
    assert original_ci_book.git("grep", "-lF", "-e", commit, "-e", "$(touch").splitlines() == [
        ".copier-answers.yml",
        ".threadbook/run",
    ]
    assert original_ci_book.git("ls-files", "-s", ".threadbook/run").startswith("100755")
    original_ci_book.launch("--version")
    assert not original_ci_book.git("status", "--porcelain")


@pytest.mark.parametrize(
    ("typed", "url", "local"),
    [
        ("gh:team/book", "https://github.com/team/book", False),
        ("git+https://me:word@example.org/a.git", "https://example.org/a.git", False),
        ("git@example.org:team/a.git", "git@example.org:team/a.git", False),
        ("git+ssh://git@example.org/a", "ssh://git@example.org/a", False),
        ("git+file:///srv/a", "file:///srv/a", True),
        ("~/a", str(Path("~/a").expanduser().resolve()), True),
    ],
)
def test_sources_as_copier_takes_them(typed, url, local):
    extensions = ["jinja2_ansible_filters.AnsibleCoreFiltersExtension"]
    pin = Environment(loader=FileSystemLoader(PROJECT), extensions=extensions).get_template("template/pin.j2")
    assert (pin.module.source(typed), bool(pin.module.is_local(typed))) == (url, local)


@pytest.mark.filterwarnings("ignore::copier.errors.DirtyLocalWarning")
@pytest.mark.parametrize(
    ("state", "words"),
    [
        ("clean", "a local path, which hosted CI cannot reach"),
        ("dirty", "has uncommitted changes, so no checker is pinned"),
        ("plain", "is not a git repository, so no checker is pinned"),
    ],
)
def test_a_copy_says_what_hosted_ci_will_lack(template_repo, state, words, tmp_path, monkeypatch, capsys):
    template = shutil.copytree(
        template_repo.path, tmp_path / "template", ignore=shutil.ignore_patterns("__pycache__")
    )
    if state == "dirty":
        (template / "README.md").write_text("Changed.")
    elif state == "plain":
        shutil.rmtree(template / ".git")
        py_compile.compile(template / "template/launcher.py")  # as pip does to a wheel's files
    outer = Repo.create(tmp_path / "outer")
    monkeypatch.chdir(tmp_path)
    copier.run_copy("template", "outer/notes/book", {"ci": "github"}, defaults=True)
    stderr = capsys.readouterr().err
    assert words in stderr and "name the book's folder there: notes/book" in stderr
    assert not [*outer.path.rglob("launcher*"), *outer.path.rglob("*.j2")]
    commit = template_repo.git("rev-parse", "HEAD") if state == "clean" else ""
    assert pin_of(outer.path / "notes/book") == {"source": str(template), "commit": commit}


def test_an_installed_checker_is_used_only_while_it_is_of_that_commit(bare, path_with, tmp_path):
    commit = pin_of(bare.path)["commit"]
    bare.pin(source="/nowhere")
    record = environment(tmp_path / "tool", {"url": "x", "vcs_info": {"vcs": "git", "commit_id": commit}})
    bare.env["PATH"] = path_with("python3", "git", tmp_path / "tool/bin/threadbook")  # a link, as pipx makes
    assert [bare.launch("check").stdout for _ in "12"] == ["mine check\n"] * 2
    record.write_text(record.read_text().replace(commit, "a" * 40))
    refused(bare, "local path that this machine cannot read: /nowhere", "Hosted CI")


def test_an_editable_checker_is_used_only_while_its_checkout_is_clean(bare, repo, path_with, tmp_path):
    bare.pin(source="/nowhere", commit=repo.commit("Start"))
    environment(tmp_path / "tool", {"url": repo.path.as_uri(), "dir_info": {"editable": True}})
    bare.env["PATH"] = path_with("python3", "git", tmp_path / "tool/bin/threadbook")
    assert bare.launch("check").stdout == "mine check\n"
    repo.write({"rule.py": ""})
    refused(bare, "/nowhere")


def test_with_no_pin_the_checker_of_this_machine_is_used(bare, path_with, tmp_path):
    data = tmp_path / "tool/lib/python3.11/site-packages/threadbook/_data"
    bare.pin(source=data, commit="")
    refused(bare, "no checker is pinned", "Hosted CI")
    environment(tmp_path / "tool", {})
    assert bare.launch("from its wheel").stdout == "mine from its wheel\n"
    bare.pin(source="/nowhere")
    bare.env["PATH"] = path_with(tmp_path / "tool/bin/threadbook")
    assert bare.launch("on PATH").stdout == "mine on PATH\n"


def test_what_is_lacking_is_named(bare, path_with, tmp_path):
    usual = dict(bare.env)
    (tmp_path / "file").touch()
    for env, words in (
        ({"PATH": path_with("git")}, "needs Python 3.11"),
        ({"PATH": path_with("python3")}, "needs git"),
        ({"THREADBOOK": "no-such-checker"}, "'no-such-checker', which is no checker"),
        ({"THREADBOOK": ".threadbook/run"}, "which is no checker"),
        ({"THREADBOOK_SOURCE": usual["http_proxy"] + "/a.git"}, "Check the network"),
        ({"THREADBOOK_SOURCE": str(bare.path)}, "has no commit"),
        ({"XDG_CACHE_HOME": str(tmp_path / "file")}, "XDG_CACHE_HOME moves"),
    ):
        bare.env = usual | env
        refused(bare, words)
    bare.env = usual
    bare.pin(commit="main")
    refused(bare, "not the full id")


def test_the_windows_launcher_s_python_starts_the_same_installer(bare, tmp_path):
    start = re.search('set "TB_START=(.*)"', bare.read(".threadbook/run.cmd"))[1]
    environment(tmp_path / "tool", {})
    bare.write({".threadbook/run": bare.read(".threadbook/run").replace("\n", "\r\n")})
    bare.env["THREADBOOK"] = str(tmp_path / "tool/bin/threadbook")
    assert bare.run(sys.executable, "-I", "-c", start, ".threadbook/run", "check").stdout == "mine check\n"


def test_the_launcher_passes_shellcheck(original_ci_book, find_program):
    original_ci_book.run(find_program("shellcheck"), ".threadbook/run")
