"""Builds a small git history from one line of text, and sums up what the history rules find in it.

    root a=rain,hail | cut a=rain b=snow | side < root a=rain,* Redacts:a | merge < cut side a=-

Each part is a commit, its parents (by default the one before) and how it differs from the first of them.
`a` is raw/a.txt, with the lines between the commas; `-` deletes it and `->` makes it a link. `*` is a
redaction's marker, and `#` begins a heading. Each commit is also a branch, and the last one is checked out.
If it is called `staged`, it is only in the index and the working tree. `config` names one of CONFIGS.
"""

import subprocess

import pytest

from threadbook.checks.engine import findings_of, open_context
from threadbook.git.timeline import Scope
from threadbook.git.workspace import Workspace

RULES = ("history-rewritten", "history-removed", "history-restored", "history-redacted")
PATHS = {"log": "session-log.md", "state": "state.md", "config": "threadbook.yml", "e": "entries/e.md"}
CONFIGS = {
    "plain": "",
    "trunk": "history: {trunk: main}\n",
    "release": "history: {trunk: release}\n",
    "diary": "kinds: {diary: {like: log, glob: raw/a.txt}}\n",
    "loose": "kinds: {raw: {category: mutable}}\n",
    "loose-trunk": "history: {trunk: main}\nkinds: {raw: {category: mutable}}\n",
}


def path_of(name):
    return PATHS.get(name, name if "/" in name else f"raw/{name}.txt")


def text_of(lines):
    text = "".join(f"{line}\n" for line in lines.split(",")) if lines else ""
    return text.replace("*", "[REDACTED:name]").replace("#", "## ")


def _data(text):
    return f"data {len(text.encode())}\n{text}\n"


def _change(name, lines):
    if lines == "-":
        return f"D {path_of(name)}\n"
    text = CONFIGS[lines] if name == "config" else text_of(lines)
    return f"M {120000 if lines == '->' else 100644} inline {path_of(name)}\n{_data(text)}"


class ScriptedHistory:
    def __init__(self, path, script):
        self.path, parents, stream = path, {}, ""
        for number, part in enumerate(script.split("|"), 1):
            name, *words = part.split()
            words += [] if parents or "config=" in part else ["config=plain"]
            named = [word for word in words if word in parents]
            parents[name] = named if "<" in words else list(parents)[-1:]
            trailers = [
                f"Redacts: {path_of(word.removeprefix('Redacts:'))}\n"
                for word in words
                if word.startswith("Redacts:")
            ]
            stream += f"commit refs/heads/{name}\nmark :{number}\n"
            stream += f"committer Sample <sample@example.org> {1_700_000_000 + number} +0000\n"
            stream += _data(f"Write up {name}\n\nThe next shift relies on it.\n\n{''.join(trailers)}")
            for index, parent in enumerate(parents[name]):
                stream += f"{'merge' if index else 'from'} :{list(parents).index(parent) + 1}\n"
            stream += "".join(_change(*word.split("=")) for word in words if "=" in word)
            stream += f"get-mark :{number}\n"
        for folder in ("objects", "refs"):
            (path / ".git" / folder).mkdir(parents=True)
        head, *others = parents[name] if name == "staged" else [name]
        (path / ".git/HEAD").write_text(f"ref: refs/heads/{head}\n")
        ids = self.git("-c", "fastimport.unpackLimit=0", "fast-import", "--quiet", feed=stream).split()
        self.ids = dict(zip(parents, ids, strict=True))
        self.git("read-tree", "--reset", "-u", name)
        if others:
            (path / ".git/MERGE_HEAD").write_text("".join(f"{self.ids[parent]}\n" for parent in others))

    def git(self, *args, feed=""):
        done = subprocess.run(["git", *args], cwd=self.path, input=feed.encode(), capture_output=True)
        assert not done.returncode, done.stderr
        return done.stdout.decode()

    def findings(self, rules=RULES, **scope):
        with Workspace(self.path) as workspace:
            return findings_of(open_context(workspace, Scope(**scope)), rules)

    def verdict(self, rules=RULES, **scope):
        """Return the findings in short, sorted, such as `rewritten a @cut, removed b`."""
        names = {commit: f" @{name}" for name, commit in self.ids.items()}
        short = {path: name for name, path in PATHS.items()}
        summaries = (
            f"{finding.rule.removeprefix('history-')} "
            + short.get(finding.path, finding.path.removeprefix("raw/").removesuffix(".txt"))
            + names.get(finding.commit, "")
            for finding in self.findings(rules, **scope)
        )
        return ", ".join(sorted(summaries))


def script_cases(*rows):
    """Parametrize a test that takes `script` and `verdict`. Each row is a title, a script and a verdict."""
    return pytest.mark.parametrize(("script", "verdict"), [pytest.param(*row[1:], id=row[0]) for row in rows])
