"""What the tests on generated input share. For a long run with new seeds: FUZZ_EXAMPLES=2000 pytest FILE"""

import copy
import os

from hypothesis import HealthCheck, settings
from hypothesis import strategies as st

LONG = int(os.environ.get("FUZZ_EXAMPLES", "0"))
fuzz = settings(max_examples=LONG or 40, derandomize=not LONG, suppress_health_check=list(HealthCheck))
brief = settings(fuzz, max_examples=LONG or 20)

# The last two match `i` and `s` in a pattern that ignores case, though `lower` makes neither of them.
ODD = ("\n", "\n\n", " ", "\t", "\r", "\u00a0", "\u2028", "\x85", "é", "²", "٣", "ı", "ſ")
WRONG = (None, True, 0, -1, 1e300, 10**30, float("nan"), "", "a\0\ud800", [], [[]], [1], ["a"], {}, {"a": {}})


def soup(*tokens):
    """Texts made mostly of the tokens that a parser looks for."""
    piece = st.sampled_from([*tokens, *ODD])
    return st.lists(st.one_of(piece, piece, piece, st.text(max_size=2)), max_size=40).map("".join)


def values(*keys):
    words = st.sampled_from([*keys, "", ".", "..", "/", "*", "a\0", "\ud800", "off", "#", "s.json", "("])
    leaves = st.one_of(words, st.none(), st.booleans(), st.integers(-1, 2), st.floats())
    return st.recursive(leaves, lambda it: st.lists(it, max_size=2) | st.dictionaries(words, it, max_size=3))


def places(value, trail=()):
    """The way to each value inside some JSON."""
    inside = value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ()
    for key, item in inside:
        yield (*trail, key)
        yield from places(item, (*trail, key))


def at(value, trail):
    for step in trail:
        value = value[step]
    return value


@st.composite
def damaged(draw, *samples):
    """One of the samples, with a few values missing, moved, or of another type."""
    sample = copy.deepcopy(draw(st.sampled_from(samples)))
    for _ in range(draw(st.integers(1, 3))):
        if not (trails := list(places(sample))):
            break
        *way, last = trails[draw(st.integers(0, len(trails) - 1))]
        if (change := draw(st.integers(0, len(WRONG) + 3))) > len(WRONG):
            del at(sample, way)[last]
        else:
            other = at(sample, trails[draw(st.integers(0, len(trails) - 1))])
            at(sample, way)[last] = copy.deepcopy((*WRONG, other)[change])
    return sample


def each_damage(sample, *wrong):
    """The sample with one value missing or wrong, in every way."""
    for *way, last in places(sample):
        for value in (..., *(wrong or WRONG)):
            changed = copy.deepcopy(sample)
            if value is ...:
                del at(changed, way)[last]
            else:
                at(changed, way)[last] = value
            yield changed
