"""Personal data."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator

from threadbook.book.snapshot import chunks_of
from threadbook.checks.context import Subject
from threadbook.checks.finding import Finding
from threadbook.checks.registry import rule
from threadbook.scan.hits import Hit
from threadbook.scan.privacy import CONTACT_KINDS, find_personal
from threadbook.scan.windows import windows


@rule("privacy-personal", "warning", "files")
def privacy_personal(subject: Subject) -> Iterator[Finding]:
    """Personal data is in the book: a card, a bank account or a national id; mail or phone outside people/.

    History keeps it for ever, and every session sends it to a model. Contact details belong in a person's
    own file, where they can be changed or taken out. The research domain makes this an error.

    To mend it, run `threadbook redact`. If it may be there, such as a public address, use
    `threadbook waive`.
    """
    snapshot = subject.book.snapshot
    people = [
        glob.fixed for kind in subject.config.kinds.values() if kind.is_a("person") for glob in kind.globs
    ]
    for path in subject.files():
        kind, file = subject.book.kinds.get(path), snapshot.stat(path)
        if kind is None or kind.is_a("config") or file is None or file.mode != "file":
            continue
        secrets = [secret for secret in subject.scanner.in_file(path) if not secret.inside]
        seen = set()
        for hit in _personal_in(chunks_of(snapshot, path)):
            contact = hit.kind in CONTACT_KINDS
            if hit.digest in seen or (contact and kind.is_a("person")):
                continue
            before = bisect_left(secrets, hit.end, key=lambda secret: secret.start)
            if before and secrets[before - 1].end > hit.start:
                continue  # the end of `user:password@host` reads like a mail address
            seen.add(hit.digest)
            move = f", and keep it in {people[0]} if it is needed" if contact and people else ""
            hint = f"Take it out with `threadbook redact {{id}}`{move}. If it may be here: `{{waive}}`"
            quotes = subject.quote(path, hit.line, hit.start)
            yield Finding(path, f"this looks like {hit.label}", hint, hit.digest, hit.line, quotes=quotes)


def _personal_in(chunks: Iterable[bytes]) -> Iterator[Hit]:
    for window in windows(chunks):
        if window.binary:
            return
        yield from window.own_hits(find_personal)
