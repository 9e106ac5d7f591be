"""Finds, at the speed of RE2, the few places in a file that deserve a closer look."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import cache, cached_property
from typing import Any, NamedTuple

from threadbook.scan.escapes import Excerpt
from threadbook.scan.hits import Span
from threadbook.scan.lazy import lazy_pattern

# A window is the stretch in which matches may begin. They may look this far to either side of it.
_WINDOW = 512
_MARGIN = 400
# Where triggers come thick, windows double up to this, or the margins would be most of the work.
_WIDEST_WINDOW = 8192
_THICK = 64
# Each edge moves on to the end of its word, but no further than this, which bounds the memory used.
_LONGEST_WORD = 65_536
_WORD_END = lazy_pattern(rb"""[\s"',\x00]""")


class Shape(NamedTuple):
    """How one kind of value is written.

    `trigger` is an RE2 pattern that matches the undecoded bytes at or near each such value. `pattern`
    is for `re` and sees decoded text; its last group to close is the value, which `accept` may turn
    down. To keep a scan linear, nothing in `pattern` may fail after a repeat with no bound, and no such
    repeat in `trigger` may run over the trigger's own beginning.
    """

    kind: str
    label: str
    trigger: str
    pattern: str
    accept: Callable[[re.Match[bytes]], bool]
    plugin: str = ""
    """The class in detect-secrets that knows this shape, if there is one."""

    def matches(self, text: bytes) -> Iterator[re.Match[bytes]]:
        return filter(self.accept, _compiled(self.pattern).finditer(text))


@cache
def _compiled(pattern: str) -> re.Pattern[bytes]:
    return re.compile(pattern.encode())


def value_of(match: re.Match[bytes]) -> bytes:
    return match[match.lastindex or 0]


def text_before(match: re.Match[bytes], length: int) -> bytes:
    return match.string[max(0, match.start() - length) : match.start()]


def _options() -> Any:
    import re2

    options = re2.Options()
    options.encoding = re2.Options.Encoding.LATIN1  # any bytes, valid UTF-8 or not
    options.never_capture = True
    options.log_errors = False
    options.max_mem = 64 << 20  # a ceiling: when its automaton outgrows it, RE2 is 100 times slower
    return options


def compile_fast(pattern: str) -> Any:
    """An RE2 pattern over bytes."""
    import re2

    return re2.compile(pattern.encode(), _options())


def _word_end(data: bytes, offset: int) -> int:
    limit = min(offset + _LONGEST_WORD, len(data))
    end = _WORD_END.search(data, offset, limit)
    return end.start() if end else limit


class Prefilter:
    """Runs each shape only near its trigger. Nothing is compiled before it is needed."""

    def __init__(self, shapes: Sequence[Shape]) -> None:
        self._shapes = shapes

    @cached_property
    def _any_trigger(self) -> Any:
        return compile_fast("|".join(f"(?:{shape.trigger})" for shape in self._shapes))

    @cached_property
    def _each_trigger(self) -> Any:
        import re2

        triggers = re2.Set.SearchSet(_options())
        for shape in self._shapes:
            triggers.Add(shape.trigger.encode())
        triggers.Compile()
        return triggers

    def candidates(self, data: bytes) -> Iterator[tuple[Span, bytes]]:
        """Each accepted value, ranked by its shape's index, with all that the pattern matched.

        One near the edge of a window may come twice.
        """
        position, width = 0, _WINDOW // 2
        while position < len(data) and (trigger := self._any_trigger.search(data, position)):
            width = min(2 * width, _WIDEST_WINDOW) if trigger.start() - position < _THICK else _WINDOW
            position = _word_end(data, trigger.start() + width)
            yield from self._in_window(data, trigger.start(), position)

    def _in_window(self, data: bytes, first: int, last: int) -> Iterator[tuple[Span, bytes]]:
        start = max(0, first - _MARGIN)
        end = _word_end(data, last + _MARGIN) + 1
        excerpt = Excerpt(data, start, end)
        for rank in sorted(self._each_trigger.Match(data[first:end]) or ()):
            shape = self._shapes[rank]
            for match in _compiled(shape.pattern).finditer(excerpt.text):
                # A match that begins near a cut may lack the context that would have ruled it out.
                is_clear = first - _MARGIN // 2 <= excerpt.source_offset(match.start()) <= last
                if is_clear and shape.accept(match):
                    left, right = map(excerpt.source_offset, match.span(match.lastindex or 0))
                    yield Span(left, right, rank, value_of(match)), match[0]
