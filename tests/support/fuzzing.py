"""Settings and strategies for tests on generated input.

For a long run with new seeds: FUZZ_EXAMPLES=2000 pytest FILE
"""

import copy
import os

from hypothesis import HealthCheck, settings
from hypothesis import strategies as st

# These are read on import, before conftest.py clears the environment.
MORE = int(os.environ.get("THREADBOOK_EXAMPLES", "1"))  # how many times as many seeds each test gets
FIRST_SEED = int(os.environ.get("THREADBOOK_SEED", "0"))
LONG = int(os.environ.get("FUZZ_EXAMPLES", "0"))
fuzz = settings(max_examples=LONG or 40, derandomize=not LONG, suppress_health_check=list(HealthCheck))
short_fuzz = settings(fuzz, max_examples=LONG or 20)

# The last two match `i` and `s` in a pattern that ignores case, though `lower` makes neither of them.
ODD = ("\n", "\n\n", " ", "\t", "\r", "\u00a0", "\u2028", "\x85", "é", "²", "٣", "ı", "ſ")
WRONG = (None, True, 0, -1, 1e300, 10**30, float("nan"), "", "a\0\ud800", [], [[]], [1], ["a"], {}, {"a": {}})


def seeds(count):
    return range(FIRST_SEED, FIRST_SEED + count * MORE)


def token_texts(*tokens):
    """Generate texts made mostly of the tokens that a parser looks for."""
    piece = st.sampled_from([*tokens, *ODD])
    return st.lists(st.one_of(piece, piece, piece, st.text(max_size=2)), max_size=40).map("".join)


def json_values(*keys):
    words = st.sampled_from([*keys, "", ".", "..", "/", "*", "a\0", "\ud800", "off", "#", "s.json", "("])
    leaves = st.one_of(words, st.none(), st.booleans(), st.integers(-1, 2), st.floats())
    return st.recursive(
        leaves, lambda inner: st.lists(inner, max_size=2) | st.dictionaries(words, inner, max_size=3)
    )


def json_paths(value, path=()):
    """Yield the keys and indexes that lead to each value inside some JSON."""
    inside = value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ()
    for key, item in inside:
        yield (*path, key)
        yield from json_paths(item, (*path, key))


def value_at(value, path):
    for step in path:
        value = value[step]
    return value


@st.composite
def damaged(draw, *samples):
    """Generate one of the samples with a few values missing, moved, or of another type."""
    sample = copy.deepcopy(draw(st.sampled_from(samples)))
    for _ in range(draw(st.integers(1, 3))):
        if not (paths := list(json_paths(sample))):
            break
        *parents, last = paths[draw(st.integers(0, len(paths) - 1))]
        if (change := draw(st.integers(0, len(WRONG) + 3))) > len(WRONG):
            del value_at(sample, parents)[last]
        else:
            other = value_at(sample, paths[draw(st.integers(0, len(paths) - 1))])
            value_at(sample, parents)[last] = copy.deepcopy((*WRONG, other)[change])
    return sample


def each_damage(sample, *wrong):
    """Yield the sample with one value missing or wrong, in every possible way."""
    for *parents, last in json_paths(sample):
        for value in (..., *(wrong or WRONG)):
            changed = copy.deepcopy(sample)
            if value is ...:
                del value_at(changed, parents)[last]
            else:
                value_at(changed, parents)[last] = value
            yield changed
