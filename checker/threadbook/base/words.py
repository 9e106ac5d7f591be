"""English stop words, stems and irregular forms, for comparing texts by their words."""

from functools import lru_cache

# Words that nearly every text has. `d`, `ll`, `s` and so on are what an apostrophe splits off.
STOP_WORDS = frozenset(
    """a about after all also am an and any are as at be been before being both but by can could d did do
    does doing during each for from had has have having he her here hers him his how i if in into is it
    its just ll m many me might most much my of on or our re s she should so some such t than that the
    their them then there these they this those to ve very was we were what when where which while who
    whom whose why will with would you your""".split()  # noqa: SIM905
)

_IRREGULAR = """
begin began begun, break broke broken, bring brought, build built, buy bought, catch caught,
child children, choose chose chosen, come came, draw drew drawn, drive drove driven, eat ate eaten,
fall fell fallen, feel felt, fight fought, find found, fly flew flown, forget forgot forgotten,
get got gotten, give gave given, go went gone, grow grew grown, hear heard, hide hid hidden, hold held,
keep kept, know knew known, learn learnt, leave left, lose lost, make made, man men, meet met, pay paid,
run ran, say said, see saw seen, sell sold, send sent, sing sang sung, speak spoke spoken, spend spent,
steal stole stolen, take took taken, teach taught, tell told, think thought, throw threw thrown,
wear wore worn, win won, woman women, write wrote written
"""
_FORMS = {word: forms for forms in map(str.split, _IRREGULAR.split(",")) for word in forms}


@lru_cache(maxsize=16_384)
def stem(word: str) -> str:
    """Return the Snowball stem of a lower-case word: `painted` and `painting` both give `paint`."""
    import snowballstemmer  # loads every language (20 ms), which users of STOP_WORDS do not need

    # A stemmer keeps state while it works, so threads cannot share one.
    return str(snowballstemmer.stemmer("english").stemWord(word))


def forms_of(word: str) -> list[str]:
    """Return the forms of a word that no stemmer joins, base form first: `bought` gives `buy`, `bought`."""
    return _FORMS.get(word, [word])
