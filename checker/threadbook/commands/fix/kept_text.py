"""Old text that is written into the book again must not bring back what was hidden since."""

import re
from collections.abc import Iterable, Iterator
from difflib import SequenceMatcher

from threadbook.book.line_diff import MARKER, Edit, Lines, edits_between, is_redaction, without
from threadbook.book.waivers import files_waived_for, load_waivers
from threadbook.checks.context import Subject
from threadbook.commands.write.streams import Stream, gathered, lines_in, stream_of, stream_of_lines
from threadbook.scan.copies import with_copies
from threadbook.scan.files import scan_file
from threadbook.scan.hits import Hit
from threadbook.scan.mask import replace_hits

# A marker, an ASCII word, or any other single character of UTF-8.
_TOKEN = re.compile(MARKER.pattern + rb"|\w+|[\xc0-\xff][\x80-\xbf]*|\S")
_MOST_TOKENS = 20_000  # of one edit; more are not compared word by word


def credentials_in(subject: Subject, path: str, text: Stream) -> list[Hit]:
    """Less the false alarms that a pragma, a baseline or a waiver covers in this file."""
    hits = subject.scanner.not_allowed(path, scan_file(text()).hits)
    waivers = load_waivers(subject.book.snapshot, subject.config.root) if hits else {}
    return [hit for hit in hits if not files_waived_for(waivers, "secret-found", path, hit.digest)]


def with_markers(lines: Lines, hits: list[Hit]) -> Lines:
    hits = [hit for hit in hits if not hit.inside]  # those in encoded mail have no offsets
    if not hits:
        return lines
    text = gathered(stream_of_lines(lines)())
    text = replace_hits(text, with_copies(text, hits), lambda hit: f"[REDACTED:{hit.kind}]".encode())
    return lines_in(stream_of(text), lines)


def with_redactions(old: Lines, versions: Iterable[Lines]) -> Lines:
    """`old`, with a marker for whatever a later version redacted, even in a line that it also edited."""
    for version in versions:
        if not any(b"[REDACTED:" in line for line in version):
            continue
        lines, edits = list(old), edits_between(old, version)[0]
        changed = {edit.start + n: line for edit in edits for n, line in enumerate(edit.lost)}
        hidden = dict(_hidden_words(old, edits))
        for edit in edits:
            for number, line in enumerate(edit.put, edit.start):
                is_marked = MARKER.search(line) and line not in old
                fits = [n for n in changed if is_redaction(changed[n], line)] if is_marked else []
                if fits:
                    nearest = min((abs(n - number), n) for n in fits)[1]
                    lines[nearest] = line
                    del changed[nearest]
        for number in changed:
            lines[number] = marked(lines[number], hidden)
        old = tuple(lines)
    return old


def marked(line: bytes, markers: dict[bytes, bytes]) -> bytes:
    """The line with a marker in place of each of these words."""
    if not markers:
        return line
    words = b"|".join(map(re.escape, sorted(markers, key=len, reverse=True)))
    pattern = rb"%s|(?<!\w)(?:%s)(?!\w)" % (MARKER.pattern, words)
    return re.sub(pattern, lambda found: markers.get(found[0], found[0]), line)


def _hidden_words(old: Lines, edits: list[Edit]) -> Iterator[tuple[bytes, bytes]]:
    """What each new marker stands for, line by line, with the marker.

    From `She livd at 14 Mill Lane.` to `She lived at [REDACTED:address].` that is `14 Mill Lane`.
    """
    all_lost = [line for edit in edits for line in edit.lost]
    for edit in edits:
        put = b"\n".join(without(edit.put, old))
        lost = b"\n".join(without(edit.lost, ()) or all_lost)  # with none of its own, it was moved here
        if len(MARKER.findall(put)) <= len(MARKER.findall(lost)):
            continue
        before, after = list(_TOKEN.finditer(lost)), _TOKEN.findall(put)
        if len(before) + len(after) > _MOST_TOKENS:
            continue
        matcher = SequenceMatcher(None, [token[0] for token in before], after, autojunk=False)
        for tag, start, stop, put_start, put_stop in matcher.get_opcodes():
            marker = next(filter(MARKER.fullmatch, after[put_start:put_stop]), None)
            if tag == "replace" and marker:
                words = lost[before[start].start() : before[stop - 1].end()]
                yield from ((part.strip(), marker) for part in words.split(b"\n") if part.strip())
