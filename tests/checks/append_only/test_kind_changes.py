"""A loss remains while the config makes its file the log, where blank lines do not count, or a plain text."""

import pytest

from runner import run_uncached
from scripted_history import ScriptedHistory, script_cases

CUT = "root config=ONE a=1,,2,,3 | cut a=1,,2"
GAP = "root config=ONE a=1,,2,,3 | cut a=1,,3 | more a=1,,3,,4"
TURNS = pytest.mark.parametrize(("one", "two"), [("plain", "diary"), ("diary", "plain")])


def history(path, script, one, two):
    return ScriptedHistory(path, script.replace("ONE", one).replace("TWO", two))


@TURNS
@script_cases(
    ("it stands", f"{CUT} | turn config=TWO | later", "rewritten a @cut"),
    ("a restore ends it", f"{CUT} | turn config=TWO | back a=1,,2,,3", "restored a @cut"),
    (
        "with what was appended before and after",
        f"{CUT} | more a=1,,2,,4,,5 | turn config=TWO | most a=1,,2,,4,,5,6 | back a=1,,2,,3,,4,,5,6",
        "restored a @cut",
    ),
    (
        "not without that",
        f"{CUT} | more a=1,,2,,4,,5 | turn config=TWO | back a=1,,2,,3,,5",
        "rewritten a @back",
    ),
    (
        "nor after a cut in the middle",
        f"{GAP} | turn config=TWO | back a=1,,2,,3",
        "rewritten a @back",
    ),
    (
        "nor by a merge",
        f"{GAP} | side < root config=TWO | merge < more side config=TWO a=1,,2,,3",
        "rewritten a @cut, rewritten a @merge",
    ),
    (
        "a later merge ends it",
        f"{CUT} | turn config=TWO | side | merge < turn side a=1,,2,,3",
        "restored a @cut",
    ),
    (
        "a merge ends it",
        f"{CUT} | more a=1,,2,,4 | side < root config=TWO | merge < more side config=TWO a=1,,2,,3,,4",
        "restored a @cut",
    ),
)
def test_the_loss_can_still_be_ended(tmp_path, script, verdict, one, two):
    assert history(tmp_path, script, one, two).verdict() == verdict


@TURNS
def test_a_fix_brings_each_line_back_once(tmp_path, one, two):
    book = history(tmp_path, f"{CUT} | turn config=TWO | more a=1,,2,,4", one, two)
    run_uncached(tmp_path, "check", "--fix")
    assert (tmp_path / "raw/a.txt").read_text() == "1\n\n2\n\n3\n\n4\n"
    assert book.verdict() == "restored a @cut"
