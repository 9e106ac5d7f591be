"""Turning the event of a CI job into the range of commits to check."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from threadbook.base import progress
from threadbook.base.errors import ThreadbookError
from threadbook.base.patterns import lazy_pattern
from threadbook.git.objects import Objects
from threadbook.git.past_configs import PastConfigs
from threadbook.git.repository import GitError, Repository
from threadbook.git.timeline import Scope

_BY_HAND = "Leave out --ci, and give --base or --before yourself."
_QUEUE_BRANCH = lazy_pattern(r"gh-readonly-queue/(.+)/pr-\d+-([0-9a-f]{40,64})")


@dataclass(frozen=True)
class CiEvent:
    """An event on GitHub or GitLab. A "queue" holds commits as they will land, and "other" has no range."""

    kind: Literal["push", "request", "queue", "other"]
    name: str  # in the host's words
    branch: str = ""  # that was pushed, or is to be merged into
    start: str = ""  # where that branch was; empty if it is new
    proposed: str = ""  # the last commit of a request
    default: str = ""  # the repository's default branch
    has_request: bool = False  # the pushed branch has an open merge request, which this pipeline decides


def read_event(env: Mapping[str, str]) -> CiEvent:
    """Return the event that started this CI job."""
    if env.get("GITHUB_EVENT_NAME"):
        path = env.get("GITHUB_EVENT_PATH", "")
        try:
            return _github(env["GITHUB_EVENT_NAME"], json.loads(Path(path).read_bytes()))
        except (OSError, ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
            message = f"cannot read the event in GITHUB_EVENT_PATH ({path}): {type(error).__name__}: {error}"
            raise ThreadbookError(message, _BY_HAND) from None
    if env.get("GITLAB_CI"):
        return _gitlab(env)
    raise ThreadbookError("--ci needs GitHub Actions or GitLab CI, and this is neither", _BY_HAND)


def _github(name: str, data: Any) -> CiEvent:
    if name == "merge_group":
        group = data["merge_group"]
        return CiEvent(
            "queue", "merge queue", group["base_ref"].removeprefix("refs/heads/"), _id(group["base_sha"])
        )
    if request := data.get("pull_request"):
        base = request["base"]
        return CiEvent(
            "request", "pull request", str(base["ref"]), _id(base["sha"]), _id(request["head"]["sha"])
        )
    if name != "push":
        return CiEvent("other", name)
    if not data["ref"].startswith("refs/heads/"):
        return CiEvent("other", "tag")
    if not _id(data["after"], optional=True):
        return CiEvent("other", "deleted branch")
    branch = data["ref"].removeprefix("refs/heads/")
    if queued := _QUEUE_BRANCH.fullmatch(branch):
        return CiEvent("queue", "merge queue", queued[1], queued[2])
    default = str(data["repository"]["default_branch"])
    return CiEvent("push", "push", branch, _id(data["before"], optional=True), default=default)


def _gitlab(env: Mapping[str, str]) -> CiEvent:
    if target := env.get("CI_MERGE_REQUEST_TARGET_BRANCH_NAME"):
        # Only a pipeline that runs on the merged result has the first of these.
        base = env.get("CI_MERGE_REQUEST_TARGET_BRANCH_SHA") or env.get("CI_MERGE_REQUEST_DIFF_BASE_SHA", "")
        if env.get("CI_MERGE_REQUEST_EVENT_TYPE") == "merge_train":
            return CiEvent("queue", "merge train", target, _id(base))
        return CiEvent("request", "merge request", target, _id(base, optional=True))
    source, branch = env.get("CI_PIPELINE_SOURCE", "push"), env.get("CI_COMMIT_BRANCH")
    if not branch:
        return CiEvent("other", "tag" if env.get("CI_COMMIT_TAG") else source)
    before = _id(env.get("CI_COMMIT_BEFORE_SHA", ""), optional=True)
    if source == "push" or (source == "parent_pipeline" and before):
        default, has_request = env.get("CI_DEFAULT_BRANCH", ""), bool(env.get("CI_OPEN_MERGE_REQUESTS"))
        return CiEvent("push", "push", branch, before, default=default, has_request=has_request)
    return CiEvent("other", source)


def _id(text: str, *, optional: bool = False) -> str:
    """Validate a commit id. If it is optional, the zeros that hosts write for no commit become ""."""
    if optional and not text.strip("0"):
        return ""
    if not re.fullmatch("[0-9a-f]{40}|[0-9a-f]{64}", text):
        raise ThreadbookError(f"the CI event gives `{text}` where the id of a commit belongs", _BY_HAND)
    return text


def choose_scope(event: CiEvent, objects: Objects, root: str) -> tuple[Scope, str]:
    """Return the range to check for the book in `root`, and a line that tells the user about it."""
    repository = objects.repository
    if repository.head is None:
        raise ThreadbookError("--ci found no commit", "Check out the repository first.")
    if repository.shallow_ends:
        hint = 'Check out the whole history: `fetch-depth: 0` on GitHub, `GIT_DEPTH: "0"` on GitLab.'
        raise ThreadbookError("this clone is shallow, so the commits to check are not all here", hint)
    scope, name = Scope(), event.name
    if event.kind == "request":
        base = _request_base(event, repository)
        scope = Scope(base=base, branch_at=(event.branch, base))
    elif event.kind == "queue":
        scope = Scope(base=_base(event, repository, event.start), branch_at=(event.branch, repository.head))
    elif event.kind == "push":
        scope, name = _push(event, objects, root)
    flag = f"--before {scope.before}" if scope.before else f"--base {scope.base}" if scope.base else ""
    return scope, f"Event: {name}. Checking {f'with {flag}' if flag else 'the whole history'}."


def earlier_pushes(event: CiEvent, objects: Objects, root: str, checked: Scope) -> Scope | None:
    """Return a range that also has the branch's earlier pushes, whose jobs may never have run.

    That is the whole history on the default branch or the trunk, and on another branch all that it adds to
    the default branch. Return None if the range `checked` leaves no push out.
    """
    if not checked.before:
        return None
    default = _remote_tip(objects.repository, event.default) if event.branch != event.default else None
    config = PastConfigs(objects, root).at(default).config if default else None
    is_trunk = config is not None and config.trunk == event.branch
    return Scope(base=None if is_trunk else default, branch_at=checked.branch_at)


def _request_base(event: CiEvent, repository: Repository) -> str:
    if not event.start:  # GitLab names no base for a request that changes no file
        return _base(event, repository, f"refs/remotes/origin/{event.branch}")
    if event.proposed:
        if repository.commit_id("HEAD^2") == event.proposed and (first := repository.commit_id("HEAD^")):
            return first  # the host's trial merge, whose base may be newer than the event's
        if not _descends(repository, event.proposed):
            hint = "Run the job on `pull_request`, which checks out the proposed commits."
            raise ThreadbookError(f"the checkout does not hold the pull request ({event.proposed})", hint)
    return _base(event, repository, event.start)


def _push(event: CiEvent, objects: Objects, root: str) -> tuple[Scope, str]:
    """Return the range for a push, and a name for that kind of push."""
    repository = objects.repository
    here = (event.branch, repository.head or "")
    # The default branch says whether there is a trunk: the commits being checked cannot.
    default = _remote_tip(repository, event.default) if event.branch != event.default else None
    config = PastConfigs(objects, root).at(default).config if default else None
    trunk = config.trunk if config else None
    if trunk and trunk != event.branch and (tip := _remote_tip(repository, trunk)):
        # Such a branch may revise its own work, even by force, so it is checked as its pull request will be.
        return Scope(base=tip), f"push beside the trunk {trunk}"
    if event.start:
        before = _old_tip(event, repository)
        name = "push" if _descends(repository, before) else "forced push"
        return Scope(before=before, branch_at=here), name
    if default and trunk != event.branch:
        return Scope(base=default), "new branch"
    return Scope(branch_at=here), "first push"


def _remote_tip(repository: Repository, branch: str) -> str | None:
    return repository.commit_id(f"refs/remotes/origin/{branch}") if branch else None


def _descends(repository: Repository, ancestor: str) -> bool:
    return repository.try_run("merge-base", "--is-ancestor", ancestor, "HEAD") is not None


def _base(event: CiEvent, repository: Repository, name: str) -> str:
    """Return the commit that `name` names. It is not fetched: checking a stranger's work stays offline."""
    if commit := repository.commit_id(name):
        return commit
    hint = f'Check out all of {event.branch} too: `fetch-depth: 0` on GitHub, `GIT_DEPTH: "0"` on GitLab.'
    raise ThreadbookError(f"the checkout lacks {name}, which the {event.name} is to be compared with", hint)


def _old_tip(event: CiEvent, repository: Repository) -> str:
    """Return the commit that the push replaced. After a forced push only the host has it, so fetch it."""
    name, details = event.start, ""
    if not repository.commit_id(name):
        try:
            with progress.step("Fetching", may_prompt=lambda: repository.fetch_may_prompt("origin")):
                repository.run("fetch", "--quiet", "--no-tags", "--no-recurse-submodules", "origin", name)
        except GitError as error:
            details = "\n" + error.message
    if commit := repository.commit_id(name):
        return commit
    message = (
        f"{event.branch} was at {name}, which this job cannot fetch, so lost text would not be seen{details}"
    )
    hint = f"In a clone that still has it, run `threadbook check --before {name}`. "
    raise ThreadbookError(message, hint + "A job that you start by hand checks the history that is left.")
