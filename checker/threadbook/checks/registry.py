"""The `rule` decorator, and the list of the rules that use it.

A rule is one function in any module of `checks/rules/`. Everything that other code needs to know about it
is an argument of the decorator. `make docs` writes its page and its part of the config schema.
"""

import inspect
from collections.abc import Callable, Iterable, Mapping
from functools import cache
from importlib import import_module
from pkgutil import iter_modules
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, TypeVar

from threadbook.book.config import Config, Severity
from threadbook.checks import rules
from threadbook.checks.finding import Finding
from threadbook.scan.hits import Hit

if TYPE_CHECKING:
    from threadbook.checks.context import RuleContext

Check = TypeVar("Check", bound=Callable[..., Iterable[Finding]])

# What a rule looks at:
#   files:   each file of one snapshot, alone, as secret-found does. Its findings are cached with the file.
#   book:    the files of one snapshot together, as link-broken does.
#   changes: the commits and the uncommitted change, as knowledge-unexplained does.
#   steps:   each commit and the uncommitted change, with the severity that its parent's config sets, as
#            history-rewritten does. Such a rule runs even when the current config turns it off, so that a
#            commit cannot switch off the rule that it breaks.
Reads = Literal["files", "book", "changes", "steps"]


class Option(NamedTuple):
    """A setting of one rule. The rule's function receives it as a keyword argument."""

    default: int | str | bool  # also gives the type; a number is at least 1
    description: str
    # If a higher number makes the rule more lenient: how to report that, with `{old}` and `{new}`.
    when_raised: str | None = None


class Rule(NamedTuple):
    """A registered rule. The fields after `function` are the keyword arguments of the decorator."""

    id: str  # FAMILY-NAME
    default: Severity
    reads: Reads
    function: Callable[..., Iterable[Finding]]
    # Its position in reports and lists. Rules that give none come last, sorted by id.
    order: int = 1000
    options: Mapping[str, Option] = {}
    # It can be neither waived nor turned off.
    mandatory: bool = False
    # The text report prints the id with which to waive a finding.
    shows_id: bool = True
    # Findings that share an id, so that one waiver covers them all, are each reported at their line.
    reports_each_line: bool = False
    # Only an edit fixes a finding, so in text that is already protected an error becomes a warning.
    needs_edit: bool = False
    # It also applies to the kept earlier versions of revised texts, as every `steps` rule does.
    checks_earlier_versions: bool = False
    # A `files` rule that also applies to changed notes outside the book's folders.
    checks_outside_notes: bool = False
    # `save` checks its work as one commit and then splits and logs it, which takes care of this rule.
    handled_by_save: bool = False
    # What an error does in the pre-push hook.
    on_push: Literal["block", "warn", "skip"] = "block"
    # It reports lost text, as when a forced push drops commits that the remote has.
    reports_loss: bool = False
    # For a rule whose findings are about a value: the rule under which a waiver calls it a false alarm.
    false_alarm_rule: str | None = None
    # Returns the secrets behind a finding that are in no current file, so that reports can mask them.
    secrets_of: "Callable[[RuleContext, Finding], Iterable[Hit]] | None" = None
    # Gives a finding its final hint, if that depends on things that must not be cached with a file.
    refine_hint: "Callable[[RuleContext, Finding], Finding] | None" = None

    @property
    def family(self) -> str:
        return self.id.partition("-")[0]

    @property
    def explanation(self) -> str:
        return inspect.getdoc(self.function) or ""

    @property
    def summary(self) -> str:
        return self.explanation.partition("\n")[0]

    def severity(self, config: Config) -> Severity:
        return config.severity(self.id, self.default)

    def settings(self, config: Config) -> dict[str, Any]:
        """Return the value of each of its options under this config."""
        return {name: config.option(self.id, name, option.default) for name, option in self.options.items()}

    def check(self, context: "RuleContext") -> Iterable[Finding]:
        return self.function(context, **self.settings(context.config))


_RULES: dict[str, Rule] = {}


def rule(id: str, default: Severity, reads: Reads, **traits: Any) -> Callable[[Check], Check]:
    """Register a function as a rule. `explain` and the docs print its docstring. See `Rule` for `traits`."""

    def register(function: Check) -> Check:
        if id in _RULES:
            raise ValueError(f"two rules have the id {id}")
        _RULES[id] = Rule(id, default, reads, function, **traits)
        return function

    return register


@cache
def all_rules() -> dict[str, Rule]:
    """Return every rule by its id, in the order of reports."""
    for module in iter_modules(rules.__path__):
        import_module(f"{rules.__name__}.{module.name}")
    return dict(sorted(_RULES.items(), key=lambda item: (item[1].order, item[0])))
