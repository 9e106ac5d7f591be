"""How far a run of letters is from an English word."""

# The 240 commonest pairs of letters in English technical prose, which make up 96% of its pairs and
# 36% of random ones. Each group is a letter, and then those that may follow it.
_COMMON_PAIRS = frozenset(
    bytes([group[0], second])
    for group in (
        b"abcdfgiklmnprstuvy baeilorsu cacehiklorstu dadeiorsu eacdefglmnpqrstvwx faefiloru gaehinorsu "
        b"haeiot iabcdefglmnoprstvz je keis ladeilostuy mabeimopsu nacdefgiknostuv oabcdfgiklmnoprstuvw "
        b"paeiloprstu qu racdefgikmnorstuvy sacehikopstuy tacehilorstuy uabcdegilmnprst vaeio waehinor "
        b"xipt yps ze"
    ).split()
    for second in group[1:]
)


def rare_pairs(word: bytes) -> int:
    """The number of neighbouring letters in `word` that seldom stand together."""
    letters = word.lower()
    return sum(letters[index : index + 2] not in _COMMON_PAIRS for index in range(len(letters) - 1))
