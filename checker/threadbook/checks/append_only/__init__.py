"""The append-only check: no commit may lose text that a protected file had before it.

Entries, raw files and the session log may only grow at the end. It is not enough to compare the last commit
with the working tree, because an edit can hide under later commits or in a merge. So the check replays
history, parents first, and compares every commit with its parents.

A step that loses text is a `Violation`. What the file must hold to undo the loss is its `MissingText`. Each
commit passes its missing text on to its children until one of them restores it, and whatever is still missing
at the end is an error. Lines that are appended meanwhile are protected too, so a restore must keep them. With
one letter for each line of a file:

    commit  file        what the replay notes
    1       A B
    2       A X         a violation: B was changed. The file must begin with A B again.
    3       A X C       C was appended. The file must begin with A B, and hold C after that.
    4       A B C X     restored. A warning remains, since sessions 2 and 3 read the wrong text.

Had commit 4 been `A B`, it would have lost C, and been a violation itself.

These changes lose nothing: a rename, new line ends or another encoding, a redaction whose commit names the
file in a `Redacts:` trailer, and a revision of a published text that keeps the earlier version.

The modules, in the order in which to read them:

- missing_text: the data, and what a restore must contain.
- texts: comparing two versions of a file.
- steps: which steps are replayed, with and without a trunk.
- replay: the loop, and a step with one parent.
- merges: a step with several parents.
- result: the entry point, branches other than the trunk, and forced pushes.
- findings: messages, hints and ids.
- undone_redactions: redacted words that a merge or a rebase brought back.
"""
