"""When two facts are the same."""

import pytest

from threadbook.book.facts import read_fact


@pytest.mark.parametrize(
    "text",
    ["⚠️ The well is dry", "[?] The well is dry.", "The well is dry. 💧", "The well is dry (from Ana) ⭐"],
)
def test_an_icon_does_not_change_a_fact(text):
    assert read_fact(text).is_same(read_fact("The well is dry"))


def test_facts_that_differ_in_their_emoji_are_not_the_same():
    assert not read_fact("Her sign is ♈").is_same(read_fact("Her sign is ♉"))
