"""Rules for commits that a person can read, review and revert one by one."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property

from threadbook.base.markdown.names import key_of
from threadbook.base.patterns import lazy_pattern
from threadbook.base.wording import abbreviated_list, count, pathspecs
from threadbook.book.config import WAIVERS_NAME, Config, Severity
from threadbook.book.kinds import Kind
from threadbook.book.line_diff import redacted_prefix_length
from threadbook.book.snapshot import Change
from threadbook.book.versions import is_earlier_version
from threadbook.checks.append_only.texts import TextVersions
from threadbook.checks.context import RuleContext, strictest
from threadbook.checks.finding import Finding
from threadbook.checks.quotes import QuotableFile
from threadbook.checks.registry import rule
from threadbook.git.commit import CommitMessage
from threadbook.git.timeline import Step, Timeline

# Prefixes that are ignored. Any other word before a colon counts: `Typo: state.md`, `Mira: update`.
_PREFIX = lazy_pattern(
    r"(?:(?:fixup|squash|amend)! +)*"
    r"(?:(?:auto|autosave|backup|book|build|chore|ci|docs?|feat|feature|fix|perf|refactor|revert|style|tests?"
    r"|threadbook|update|wip)(?:\([^()]*\))?!?: *)?",
    re.IGNORECASE,
)
# What GitHub, GitLab and git write into the message of a squashed commit.
_SQUASHED = lazy_pattern(
    r"\A.*\(#\d+\)$|^See merge request |^Squashed commit of the following:", re.MULTILINE
)
_FILE_NAME = lazy_pattern(r"\S+\.(?:md|markdown|ya?ml|jsonl?|txt)\b", re.IGNORECASE)
_FILLER_WORDS = frozenset(
    key_of(word)
    for word in """
    a again all an and few for in misc miscellaneous more my of on other small some the this to various via
    add added adding adds change changed changes changing checkpoint cleanup commit committed create created
    delete deleted done edit edited editing edits fix fixed fixes fixing minor modified modify new progress
    quick remove removed save saved saves saving sync temp test tmp tweak tweaks update updated updates
    updating upload uploaded wip work
    asdf bar book context docs file files foo md memory note notes state stuff things x xx xxx
    aktualisiert aktualisierung änderung änderungen à jour maj mise modifications actualización actualizar
    cambios aggiornamento modifiche atualização alterações изменения обновление правки
    更新 修正 変更 修改 保存 提交 수정 업데이트
    """.split()  # noqa: SIM905
)
# After a verb, some filler words name what was changed: `Sync` says nothing, but `Fix the sync` does.
_NAMED_CHANGE = lazy_pattern(
    r"(?:^|_)(?:(?:add|fix|remove|delete)(?:e?[ds])?_(?:an?_|the_)?(?:checkpoint|cleanup|sync|test|upload)"
    r"|(?:remove|delete)[ds]?_(?:the_)?(?:temp|tmp))(?:_|$)"
)
_REASON = lazy_pattern(
    r"\b(?:because|since|so that|so (?:we|it|the|they|i)|in order to|to (?:avoid|prevent|keep|let|allow)"
    r"|due to|weil|damit|parce qu\w*|afin|porque|para que|perché|omdat|потому|чтобы)\b"
    r"|ため|ので|因为|为了|때문|\s[—–]\s|\s--\s",
    re.IGNORECASE,
)


def says_what(message: CommitMessage, paths: Iterable[str]) -> bool:
    """Return False if the subject has only filler, numbers and file names, which git shows anyway."""
    subject = _PREFIX.sub("", message.subject, count=1)
    for path in sorted(paths, key=len, reverse=True):
        if (name := path.rpartition("/")[2]) in subject:
            subject = re.sub(rf"(?<!\w)(?:{re.escape(path)}|{re.escape(name)})(?!\w)", " ", subject)
    words = key_of(re.sub(r"(?<=\d)[TZ](?=\d|\b)", " ", _FILE_NAME.sub(" ", subject)))
    if _NAMED_CHANGE.search(words):
        return True
    return any(word and word not in _FILLER_WORDS and not word.isdigit() for word in words.split("_"))


def says_why(message: CommitMessage) -> bool:
    """Return whether the message has a body, or a subject that gives a reason."""
    if message.subject.startswith(("fixup! ", "squash! ", "amend! ")):
        return True  # the commit that it will join says why
    return bool(key_of(message.body[:200]) or _REASON.search(message.subject))


@dataclass
class _CheckedCommit:
    """A commit, or the staged changes, under one config."""

    timeline: Timeline
    step: Step
    config: Config
    kinds: Mapping[str, Kind]  # of the paths that it changes
    severity: Severity

    @property
    def changes(self) -> Mapping[str, Change]:
        return self.step.changes[0]

    @cached_property
    def message(self) -> CommitMessage | None:
        return self.timeline.message(self.step.commit)

    @property
    def may_mix(self) -> bool:
        """Whether it is a template update or an import, which bring many files at once."""
        imported = self.message and self.message.trailers("Imported-From")
        return bool(imported) or any(map(self.config.is_answers_file, self.changes))

    def paths(self, category: str) -> list[str]:
        return [path for path, kind in self.kinds.items() if kind.category == category]

    def finding(self, path: str | None, message: str, staged_hint: str, committed_hint: str) -> Finding:
        """Return a finding for this commit. It is at most a warning if the commit can no longer be redone."""
        timeline, commit = self.timeline, self.step.commit
        if commit:
            hint = f"{committed_hint} To accept this commit as it is: `{{waive}}`"
            is_final = timeline.covers_all_history or commit in timeline.trunk_line
        else:
            hint = staged_hint
            is_final = timeline.trunk == timeline.repository.head and timeline.repository.is_squashing
        quoted = (
            QuotableFile(self.message.subject.encode()).quote(1)
            if self.message and self.message.subject
            else ()
        )
        quotes = tuple(quote._replace(line=None) for quote in quoted)
        finding = Finding(
            path, message, hint, commit or message, None, commit, quotes, severity=self.severity
        )
        return replace(finding, ceiling="warning") if is_final else finding


def _is_excused_by_squashing(timeline: Timeline, step: Step, rule_id: str) -> bool:
    """Return whether a rule skips this step in a team that squashes.

    A branch's commits never land, and the one that does is put together and worded by the host. Only a
    commit that is being made directly on the trunk is checked as usual. What an agent wrote does land, so
    `commit-scope` makes its own exceptions.
    """
    if step.commit is None and timeline.repository.is_squashing:
        return True
    return rule_id != "commit-scope" and (step.commit is not None or timeline.is_off_trunk)


def _commits(context: RuleContext, rule_id: str, default: Severity) -> Iterator[_CheckedCommit]:
    """Yield each commit that touches the book, once for each config that applies, the stricter first."""
    timeline = context.timeline
    if timeline is None:
        return
    for step in (*timeline.commits, *([timeline.pending] if timeline.scope.staged else [])):
        if len(step.parents) > 1 or not step.changes[0] or timeline.is_shallow_end(step.commit):
            continue
        if timeline.squashes and _is_excused_by_squashing(timeline, step, rule_id):
            continue
        # The commit that creates the book is exempt, unless the base had one that was removed and put back.
        if step.creates_book and not (
            step.parents and timeline.base and timeline.configs.at(timeline.base).is_book
        ):
            continue
        configs = sorted(
            context.effective_configs(step.effective_configs[0]),
            key=lambda config: config.severity(rule_id, default) != "error",
        )
        for config in configs:
            kinds = {path: kind for path in step.changes[0] if (kind := config.kind_of(path))}
            if kinds and (severity := config.severity(rule_id, default)) != "off":
                yield _CheckedCommit(timeline, step, config, kinds, severity)


def _entries_with_new_text(context: RuleContext, commit: _CheckedCommit) -> list[str]:
    """Return the entries that a commit adds or extends. A rename or a redaction is no new text."""
    texts = TextVersions(commit.timeline.objects, None)
    deleted = [old for path, (old, new) in commit.changes.items() if not new and commit.config.protects(path)]
    entries = []
    for path in commit.paths("append-only"):
        old, new = commit.changes[path]
        if new is None or not commit.kinds[path].is_a("entry") or not commit.kinds[path].holds_record(path):
            continue
        if old is None and (new in deleted or is_earlier_version(commit.config, path)):
            continue
        lines = texts.lines(new, is_log=False)
        # For each possible earlier version: how many of the new lines are its text, or None if it differs.
        kept = [
            redacted_prefix_length(texts.lines(file, is_log=False), lines)
            for file in ([old] if old else deleted)
        ]
        is_rewrite = old is not None and kept[0] is None  # history-rewritten reports that
        if len(lines) not in kept and not is_rewrite:
            entries.append(path)
    return entries


@rule("commit-mixed", "error", "steps", order=170, handled_by_save=True, on_push="warn")
def commit_mixed(context: RuleContext) -> Iterator[Finding]:
    """A new or extended entry shares its commit with a mutable file, or with another such entry.

    An entry with its own commit is easy to find and review, and reverting the state never removes it.

    Raw sources, attachments, drafts and the session log may share the commit. Renames, restores and
    redactions do not count as new text. There is one finding for each commit. With `history.merges: squash`,
    this rule and those for static files and messages check only a commit that
    is being made directly on the trunk.

    To fix it, commit the entry first and the rest afterwards. Waive a commit that is already shared.
    """
    for commit in _commits(context, "commit-mixed", "error"):
        state = [path for path in commit.paths("mutable") if not commit.kinds[path].is_a("draft")]
        if len(state) + sum(kind.is_a("entry") for kind in commit.kinds.values()) < 2:
            continue
        entries = _entries_with_new_text(context, commit)
        if not entries or not (state or entries[1:]) or commit.may_mix:
            continue
        assert context.append_only
        # Whether this commit restores text depends on other commits.
        context.uncacheable_commits.add(commit.step.commit)
        entries = [
            path for path in entries if not context.append_only.restores_file(commit.step.commit, path)
        ]
        if entries and (others := [*entries[1:], *state]):
            restore = f"git restore --staged {pathspecs(*others)}"
            unstage = f"Commit the entry alone. Run `{restore}`, commit, then commit the rest."
            if commit.timeline.repository.is_squashing:
                unstage += " If you always squash, set `history.trunk` and `history.merges: squash`."
            message = f"this entry shares its commit with {abbreviated_list(others)}"
            yield commit.finding(entries[0], message, unstage, "Give each entry a commit of its own.")


@rule("commit-static", "warning", "steps", order=180, handled_by_save=True)
def commit_static(context: RuleContext) -> Iterator[Finding]:
    """A commit changes a static file together with a file of another category.

    Static files, such as the rules and the config, steer every later session, so a change to them should
    be easy to spot. The waivers file may share any commit. There is one finding for each commit.

    To fix it, commit the static files on their own.
    """
    for commit in _commits(context, "commit-static", "warning"):
        static = [path for path in commit.paths("static") if path != commit.config.root + WAIVERS_NAME]
        others = [*commit.paths("mutable"), *commit.paths("append-only")]
        if static and others and not commit.may_mix:
            unstage = f"Run `git restore --staged {pathspecs(*static)}`, and give that a commit of its own."
            message = f"this static file changes together with {abbreviated_list(others)}"
            yield commit.finding(static[0], message, unstage, "Give static files a commit of their own.")


@rule("commit-subject", "error", "steps", order=190, on_push="warn")
def commit_subject(context: RuleContext) -> Iterator[Finding]:
    """The subject of a commit says nothing, as in `update`, `wip` or `Update state.md`.

    Later sessions read the book's history through its commit subjects.

    A subject fails if, apart from a usual Conventional Commits prefix, it holds only file names, numbers,
    dates and filler such as `minor` or `fix`. Any other word in any language is enough, as in `Fix typo`.

    To fix it, say what happened: `Record that the lease ends in June`.
    """
    for commit in _commits(context, "commit-subject", "error"):
        # Git itself refuses an empty message, and says so better.
        if (
            commit.message
            and (commit.message.text or commit.step.commit)
            and not says_what(commit.message, commit.changes)
        ):
            hint = "Say what happened in the work, as in `Record that the lease ends in June`."
            yield commit.finding(None, "the subject of this commit says nothing", hint, hint)


@rule("commit-reason", "warning", "steps", order=200)
def commit_reason(context: RuleContext) -> Iterator[Finding]:
    """A commit message does not say why the change was made.

    The diff shows what changed, but only the message can say why. A body other than trailers is enough,
    as is a `Why:` trailer, or a word such as `because` in the subject.

    To fix it, add a paragraph: `git commit -m WHAT -m WHY`.
    """
    for commit in _commits(context, "commit-reason", "warning"):
        if commit.message and commit.message.text and not says_why(commit.message):
            hint = "Give the reason in a second paragraph: `git commit -m WHAT -m WHY`."
            yield commit.finding(None, "the message of this commit does not say why", hint, hint)


@rule("commit-pending", "warning", "steps", order=210, shows_id=False)
def commit_pending(context: RuleContext) -> Iterator[Finding]:
    """The book has uncommitted changes.

    Nothing protects work until it is committed. There is one finding for all files that have a kind, and
    none with `--staged`.

    To fix it, run `threadbook save`.
    """
    timeline = context.timeline
    if timeline is None or timeline.scope.staged:
        return
    configs = context.effective_configs(timeline.pending.effective_configs[0])
    paths = [
        path
        for path in timeline.pending.changes[0]
        if any(config.kind_of(path) for config in (*configs, context.config))
    ]
    if paths:
        verb = "is" if len(paths) == 1 else "are"
        message = f"{count(len(paths), 'file')} of the book {verb} not committed: {abbreviated_list(paths)}"
        hint = "Run `threadbook save -m WHAT --why WHY`, or commit each entry alone, then the rest."
        severity = strictest(*(config.severity("commit-pending", "warning") for config in configs))
        yield Finding(
            paths[0], message, hint if timeline.parents else "Make the first commit.", severity=severity
        )


def _is_squashed_on_trunk(context: RuleContext, commit: _CheckedCommit) -> bool:
    """Return whether the host put this commit together, from the work of several authors."""
    context.uncacheable_commits.add(commit.step.commit)  # a merge may take it off the trunk's first parents
    has_landed = commit.step.commit in commit.timeline.trunk_line
    return bool(has_landed and commit.message and _SQUASHED.search(commit.message.text))


def _is_undone_on_branch(context: RuleContext, commit: _CheckedCommit, path: str) -> bool:
    """Return whether a branch's commit changed a file that the branch as a whole leaves as it was."""
    timeline = commit.timeline
    if commit.step.commit in timeline.trunk_line or not (timeline.protected and timeline.is_off_trunk):
        return False
    context.uncacheable_commits.add(commit.step.commit)
    return timeline.revision(timeline.protected).stat(path) == context.book.snapshot.stat(path)


@rule("commit-scope", "error", "steps", order=220)
def commit_scope(context: RuleContext) -> Iterator[Finding]:
    """An agent that is listed in `owners` wrote outside its paths.

    Separate paths keep agents that work side by side from overwriting each other.

    The agent is the commit's `Agent:` trailer, or else its author's name or address, in any letter case.
    Each changed file that has a kind is one finding. Anyone may write the session log, and whoever is not
    listed may write anywhere.

    To fix it, unstage the file and leave it to its owner, or have a person widen `owners`.
    """
    for commit in _commits(context, "commit-scope", "error"):
        owners = commit.config.owners
        if not owners:
            continue
        agents = commit.message.trailers("Agent") if commit.message else []
        if not agents:
            author = commit.timeline.author(commit.step.commit)
            agents = [next((name for name in (author.name, author.email) if name.casefold() in owners), "")]
        if not all(agent.casefold() in owners for agent in agents):
            continue
        for path, kind in commit.kinds.items():
            if commit.timeline.squashes and _is_undone_on_branch(context, commit, path):
                continue
            is_shared = kind.is_a("log") or is_earlier_version(commit.config, path)
            if not is_shared and not any(commit.config.owns(agent.casefold(), path) for agent in agents):
                if commit.timeline.squashes and _is_squashed_on_trunk(context, commit):
                    break
                allowed = abbreviated_list(list(owners[agents[0].casefold()])) or "nothing"
                message = f"the agent {agents[0]} wrote this file, and may write only {allowed}"
                unstage = (
                    f"Run `git restore --staged {pathspecs(path)}`, and leave the change to the file's owner."
                )
                yield commit.finding(path, message, unstage, "Leave this file to its owner.")
