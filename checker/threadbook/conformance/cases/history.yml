- clause: "7.7"
  title: history-rewritten
  cases:
    a changed line names its commit and its line:
      - {swap: {entries/comet.md: [3 degrees, 5 degrees]}, commit: true, tag: edit}
      - {add: {entries/comet.md: "Fading.\n"}, commit: true, expect: ["error history-rewritten entries/comet.md:4 @edit"]}
    a line that is put in before the end:
      - {swap: {entries/comet.md: [Tail, "Green.\nTail"]}, expect: ["error history-rewritten entries/comet.md:4"]}
    a session that is put at the top of the log:
      - {swap: {session-log.md: ["## 2026", "## 2026-01-03 Session 2: flats\n\nTook flats.\n\n## 2026"]}, expect: [error history-rewritten session-log.md]}
    a last line that is cut:
      - {swap: {raw/night.txt: ["21:40 comet in the finder\n", ""]}, expect: [error history-rewritten raw/night.txt]}
    a file that is emptied:
      - {put: {raw/night.txt: ""}, commit: true, expect: [error history-rewritten raw/night.txt]}
    two lines that change places:
      - {put: {raw/night.txt: "21:40 comet in the finder\n21:04 clear\n"}, expect: [error history-rewritten raw/night.txt]}
    several edits to one file in one commit are one finding:
      - {put: {entries/comet.md: "# Star\n\nSeen low in the west.\nTail of 3 degrees.\nMagnitude 2\n"}, commit: true, expect: [error history-rewritten entries/comet.md]}
    an attachment that is replaced:
      - {put: {entries/comet.png: "${hex:89504e470000010d0a}"}, commit: true}
      - {put: {entries/comet.png: "${hex:89504e470000010a}"}, expect: [error history-rewritten entries/comet.png]}
    a replace ref hides nothing:
      - {swap: {entries/comet.md: [west, east]}, commit: true}
      - {git: [replace --graft HEAD], expect: [error history-rewritten entries/comet.md]}
    assume-unchanged hides nothing:
      - {git: [update-index --assume-unchanged entries/comet.md], swap: {entries/comet.md: [west, east]}, expect: [error history-rewritten entries/comet.md]}
    git settings for logs and diffs change nothing:
      - git: [config log.showRoot false, config diff.renames copies, config log.diffMerges off, config color.ui always, config diff.noprefix true, config log.follow true, config diff.ignoreSubmodules all]
        put: {.gitattributes: "*.md -diff\n"}
      - {swap: {entries/comet.md: [west, east]}, commit: true, expect: ["error history-rewritten entries/comet.md:3"]}
    an addendum is the way to correct an entry:
      - {add: {entries/comet.md: "\n## Addendum\n\nIt was the east.\n"}, commit: true, expect: []}

- clause: "7.8"
  title: history-removed
  cases:
    a deleted entry, before and after the commit:
      - {drop: [entries/comet.md], expect: [error history-removed entries/comet.md]}
      - {commit: true, expect: [error history-removed entries/comet.md @HEAD], ids: same}
    an entry that is made a symlink:
      - {move: {entries/comet.md: drafts/comet.md}, link: {entries/comet.md: ../drafts/comet.md}, commit: true, expect: [error history-removed entries/comet.md]}
    an entry that is moved to the drafts:
      - {move: {entries/comet.md: drafts/comet.md}, commit: true, expect: [error history-removed entries/comet.md]}
    an entry that is renamed to a README or a dotfile:
      - {move: {entries/comet.md: entries/README.md, raw/night.txt: raw/.night.txt}, expect: [error history-removed entries/comet.md, error history-removed raw/night.txt]}
    reverting the commit that added an entry:
      - {put: {entries/nova.md: "# Nova\n\nBright.\n"}, commit: true}
      - {git: [revert HEAD], expect: [error history-removed entries/nova.md @HEAD]}
    a file that is untracked and ignored:
      - {git: [rm --cached raw/night.txt], put: {.gitignore: "raw/\n"}, expect: [error history-removed raw/night.txt]}
    a file that became a folder:
      - {drop: [raw/night.txt], put: {raw/night.txt/a: "fog\n"}, expect: [error history-removed raw/night.txt]}
    an empty file holds nothing to lose:
      - {put: {raw/a.txt: ""}, commit: true}
      - {drop: [raw/a.txt], commit: true, expect: []}
    an empty file may become a symlink:
      - {put: {raw/a.txt: ""}, commit: true}
      - {drop: [raw/a.txt], link: {raw/a.txt: night.txt}, commit: true, expect: []}
    another file that is renamed to the deleted one's name is no restore:
      - {put: {raw/a.txt: "rain\n"}, commit: true}
      - {drop: [raw/night.txt], commit: true, tag: loss}
      - {move: {raw/a.txt: raw/night.txt}, commit: true, expect: [error history-removed raw/night.txt @loss]}
    a sparse checkout removes nothing:
      - {git: [sparse-checkout set people threads], check: --strict, expect: []}

- clause: "7.9"
  title: history-restored
  cases:
    an edit that is reverted:
      - {swap: {entries/comet.md: [west, east]}, commit: true, tag: edit}
      - {git: [revert HEAD], expect: [warning history-restored entries/comet.md @edit]}
    a deletion that is undone in the working tree:
      - {drop: [entries/comet.md], commit: true}
      - {git: [restore --source start entries/comet.md], expect: [warning history-restored entries/comet.md]}
    a file that was edited and then deleted comes back under another name:
      - {swap: {raw/night.txt: [clear, foggy]}, commit: true, tag: edit}
      - {drop: [raw/night.txt], commit: true, tag: loss}
      - put: {raw/jan.txt: "21:04 clear\n21:40 comet in the finder\n"}
        expect: [warning history-restored raw/night.txt @edit, warning history-restored raw/night.txt @loss]
    a deleted log comes back as a raw file:
      - {move: {session-log.md: old.txt}, commit: true}
      - {move: {old.txt: raw/log.md}, expect: [warning history-restored session-log.md]}
    a loss and restore before the base are not shown:
      - {drop: [entries/comet.md], commit: true}
      - {git: [revert HEAD, switch -c side], add: {entries/comet.md: "Fading.\n"}, commit: true, check: --base main, expect: []}

- clause: "7.10"
  title: history-redacted
  cases:
    a redaction is shown while pending and since the base:
      - {swap: {entries/comet.md: [west, "[REDACTED:place]"]}, expect: ["warning history-redacted entries/comet.md:3"]}
      - {commit: "Hide the site\n\nIt is private.\n\nRedacts: entries/comet.md", check: --base start, expect: [warning history-redacted entries/comet.md @HEAD], ids: same}
      - {expect: []}
    a marker in new text is no redaction:
      - {add: {raw/night.txt: "22:00 login with [REDACTED:password]\n"}, expect: []}
    a redaction in a mutable file is none:
      - {swap: {people/noor.md: [dome, "[REDACTED:place]"]}, commit: true, expect: []}
    a union merge brings a redacted name back:
      - {put: {.gitattributes: "*.txt merge=union\n"}, add: {raw/night.txt: "22:00 Uma came\n"}, commit: true, tag: old}
      - {git: [switch -c side], add: {raw/night.txt: "22:05 darks\n"}, commit: true}
      - {git: [switch main], swap: {raw/night.txt: [Uma, "[REDACTED:name]"]}, commit: "Hide the guest\n\nIt is private.\n\nRedacts: raw/night.txt"}
      - {git: [merge --no-commit side], expect: ["error history-redacted raw/night.txt:4"]}
      - {check: --staged, message: "Merge side\n", expect: ["error history-redacted raw/night.txt:4"], ids: same}
      - {commit: true, check: --base HEAD~, expect: ["error history-redacted raw/night.txt:4"], ids: same}
      - {move: {raw/night.txt: raw/jan.txt}, commit: true, expect: ["error history-redacted raw/jan.txt:4"]}
      - {add: {raw/jan.txt: "23:00 dew\n"}, stage: true, check: --staged, expect: []}
      - {swap: {raw/jan.txt: [Uma, "[REDACTED:name]"]}, commit: "Hide the guest again\n\nIt came back.\n\nRedacts: raw/jan.txt", expect: []}
    a rebase over a redaction brings the name back:
      - {put: {.gitattributes: "*.txt merge=union\n"}, add: {raw/night.txt: "22:00 Uma came\n"}, commit: true, tag: old}
      - {git: [switch -c side], add: {raw/night.txt: "22:05 darks\n"}, commit: true}
      - {git: [switch main], swap: {raw/night.txt: [Uma, "[REDACTED:name]"]}, commit: "Hide the guest\n\nIt is private.\n\nRedacts: raw/night.txt"}
      - {git: [rebase main side], check: --base main, expect: ["error history-redacted raw/night.txt:4"]}
    a redaction that is rebased or squashed over an append leaves the name:
      - {put: {.gitattributes: "*.txt merge=union\n"}, add: {raw/night.txt: "22:00 Uma came\n"}, commit: true, tag: old}
      - {git: [switch -c side], swap: {raw/night.txt: [Uma, "[REDACTED:name]"]}, commit: "Hide the guest\n\nIt is private.\n\nRedacts: raw/night.txt"}
      - {git: [switch main], add: {raw/night.txt: "22:05 darks\n"}, commit: true}
      - {git: [merge --squash side], check: --staged, expect: ["error history-redacted raw/night.txt:3"]}
      - {git: [reset --hard, rebase main side], check: --base main, expect: ["error history-redacted raw/night.txt:3"], ids: same}
    a merge brings redacted words in a new file:
      - {add: {raw/night.txt: "22:00 Uma Reyes came\n"}, commit: true}
      - {git: [switch -c side], put: {raw/guests.txt: "ring Uma\nReyes at noon\n"}, commit: true}
      - {git: [switch main], swap: {raw/night.txt: [Uma Reyes, "[REDACTED:name]"]}, commit: "Hide the guest\n\nIt is private.\n\nRedacts: raw/night.txt"}
      - {git: [merge --no-commit side], check: --staged, expect: ["error history-redacted raw/guests.txt:1"]}
      - {commit: true, expect: ["error history-redacted raw/guests.txt:1"], ids: same}
    a line that only looks like a redacted one has not come back:
      - {add: {raw/night.txt: "guest Uma\nguest Ben\nguest Uma\n"}, commit: true}
      - {swap: {raw/night.txt: [Uma, "[REDACTED:name]"]}, commit: "Hide the guest\n\nIt is private.\n\nRedacts: raw/night.txt"}
      - {add: {raw/night.txt: "guest [REDACTED:name]\nguest Ben\n"}, stage: true, check: --staged, expect: []}
      - {commit: true, expect: []}
    a line that is redacted twice over brings back no look-alike:
      - {add: {raw/night.txt: "guest Uma\nguest Uma\nguest Ben\n"}, commit: true}
      - put: {raw/night.txt: "21:04 clear\n21:40 comet in the finder\nguest [REDACTED:name]\nguest [REDACTED:name]\nguest Ben\n"}
        commit: "Hide the guest\n\nIt is private.\n\nRedacts: raw/night.txt"
        expect: []

- clause: "7.11"
  title: history-incomplete
  cases:
    with no repository the files are still checked:
      - {start: folder, seed: ., pad: {state.md: 2048}, expect: [error history-incomplete, error size-bytes state.md]}
    a repository with no commit yet:
      - {start: repository, seed: ., expect: [], summary: {commits: 0}}
    a shallow clone cannot be audited:
      - {swap: {entries/comet.md: [west, east]}, commit: true}
      - {clone: --depth 1, expect: [error history-incomplete]}
    a shallow clone is enough for the next commit:
      - {commit: true}
      - {clone: --depth 1, swap: {entries/comet.md: [west, east]}, stage: true, check: --staged, expect: [error history-rewritten]}
    a shallow clone that reaches the base is enough:
      - {commit: true}
      - {add: {raw/night.txt: "22:00 flats\n"}, commit: true}
      - {clone: --depth 2, check: --base HEAD~1, expect: []}
    a shallow clone that does not reach the merge base:
      - {git: [branch side], add: {places/dome.md: "White.\n"}, commit: true}
      - {git: [switch side], add: {raw/night.txt: "22:00 flats\n"}, commit: true}
      - {clone: --depth 1 --no-single-branch, check: --base origin/main, expect: [error history-incomplete]}
    a shallow clone that holds every commit is enough:
      - {clone: --depth 1, expect: []}
    a shallow clone that reaches history.since is enough:
      - {commit: true}
      - {put: {threadbook.yml: "history: {since: '${commit:HEAD}'}\n"}, commit: true}
      - {clone: --depth 2, expect: []}
    a trunk that is not there:
      - {put: {threadbook.yml: "history: {trunk: release}\n"}, commit: true, expect: [error history-incomplete]}
    a shallow branch that does not reach its trunk:
      - {put: {threadbook.yml: "history: {trunk: main}\n"}, commit: true}
      - {git: [switch -c side], put: {raw/a.txt: "a\n"}, commit: true}
      - {put: {raw/a.txt: "b\n"}, commit: true}
      - {clone: --depth 1 --no-single-branch, expect: [error history-incomplete]}
    a shallow clone is enough for the next commit on a branch:
      - {put: {raw/a.txt: "rain\n"}, commit: true}
      - {clone: --depth 1, put: {raw/b.txt: "hail\n"}, stage: true, check: --staged, expect: []}
    a change cannot switch off the report of its own gap:
      - {put: {threadbook.yml: "history: {trunk: release}\nrules: {history-incomplete: 'off'}\n"}, expect: [error history-incomplete, warning policy-loosened, warning policy-loosened]}
    a file that Git LFS has not fetched is a warning if the check needs it:
      - put: {raw/a.csv: &pointer "version https://git-lfs.github.com/spec/v1\noid sha256:0000000000000000000000000000000000000000000000000000000000000000\nsize 9\n", other/b.csv: *pointer}
        expect: [warning history-incomplete]
      - {stage: true, check: --staged, expect: [warning history-incomplete], ids: same}
      - {commit: true, check: --base start, expect: [warning history-incomplete], ids: same}
      - {put: {other/c.csv: *pointer}, add: {raw/night.txt: "22:00 flats\n"}, stage: true, check: --staged, expect: []}
      - {commit: true, check: --base HEAD~, expect: []}
      - {expect: [warning history-incomplete]}
    a branch is not blamed for the unfetched file that it merges in:
      - {git: [branch side], put: {raw/a.csv: *pointer}, commit: true}
      - {git: [switch side, merge --no-ff main], check: --base main, expect: []}

- clause: "7.12"
  title: policy-loosened
  cases:
    a lower severity is shown while pending and since the base:
      - {put: {threadbook.yml: "format: 1\nrules:\n  size-bytes: warning\n"}, expect: ["warning policy-loosened threadbook.yml:3"]}
      - {commit: true, check: --base start, expect: [warning policy-loosened threadbook.yml], ids: same}
      - {expect: []}
    a higher or lifted limit and a larger budget:
      - put: {threadbook.yml: "kinds: {state: {limits: {bytes: 2049}}, bootstrap: {limits: null}}\ncontext: {budget: 8001}\n"}
        expect: [warning policy-loosened, warning policy-loosened, warning policy-loosened]
    a stricter config is not shown:
      - put: {threadbook.yml: "kinds: {state: {limits: {bytes: 2047}}, clue: {like: thread, glob: threads/clues/*.md}}\nrules: {commit-reason: error}\nowners: {bot: [raw/]}\n"}
        expect: []
    it cannot be turned off:
      - {put: {threadbook.yml: "rules: {policy-loosened: off}\n"}, commit: true}
      - {add: {threadbook.yml: "context: {budget: 9000}\n"}, expect: [warning policy-loosened threadbook.yml]}
    it cannot be waived:
      - {put: {threadbook.yml: "context: {budget: 9000}\n"}, expect: [warning policy-loosened]}
      - put: {.threadbook/waivers.yml: "- {id: '${id:policy-loosened}', reason: hush}\n"}
        expect: [warning policy-loosened threadbook.yml, "warning policy-loosened .threadbook/waivers.yml:1"]
    it can be made an error that the same change cannot undo:
      - {put: {threadbook.yml: "rules: {policy-loosened: error}\n"}, commit: true}
      - {put: {threadbook.yml: ""}, expect: [error policy-loosened threadbook.yml]}
    a glob that leaves files out:
      - {put: {threadbook.yml: "kinds: {raw: {glob: raw/*.pdf}}\n"}, expect: [warning policy-loosened threadbook.yml]}
    a glob that leaves out files yet to come:
      - {put: {threadbook.yml: "kinds: {raw: {glob: raw/night.txt}}\n"}, expect: [warning policy-loosened threadbook.yml]}
    a laxer kind for a folder that has no files yet:
      - {put: {threadbook.yml: "kinds: {loose: {like: entry, glob: entries/new/*.md, category: mutable}}\n"}, expect: [warning policy-loosened threadbook.yml]}
    a dropped schema and a dropped section:
      - {put: {threadbook.yml: "kinds: {draft: {sections: {expected: [Aim]}}}\n"}, commit: true}
      - {put: {threadbook.yml: "kinds: {person: {schema: null}}\n"}, expect: [warning policy-loosened, warning policy-loosened]}
    a loosening that other kinds inherit is one finding:
      - {put: {threadbook.yml: "kinds: {plate: {like: raw, glob: plates/**}, scan: {like: raw, glob: scans/**}}\n"}, commit: true}
      - {swap: {threadbook.yml: ["kinds: {", "kinds: {raw: {category: mutable}, "]}, expect: [warning policy-loosened threadbook.yml]}
    a loosening in the file that the config extends:
      - {put: {threadbook.yml: "extends: ./sky.yml\n", sky.yml: "format: 1\n"}, commit: true}
      - {add: {sky.yml: "rules: {secret-found: off}\n"}, expect: ["warning policy-loosened sky.yml:2"]}
    deleting a strict config:
      - {put: {threadbook.yml: "owners: {bot: [raw/]}\n"}, commit: true}
      - {drop: [threadbook.yml], expect: [warning policy-loosened threadbook.yml]}
    wider and narrower paths for an agent:
      - {put: {threadbook.yml: "owners: {bot: [raw/]}\n"}, commit: true}
      - {put: {threadbook.yml: "owners: {bot: [raw/bot/]}\n"}, expect: []}
      - {put: {threadbook.yml: "owners: {bot: [raw/, people/]}\n"}, expect: [warning policy-loosened]}
    an agent's pattern that widens within its folder:
      - {put: {threadbook.yml: "owners: {bot: ['raw/*']}\n"}, commit: true}
      - {put: {threadbook.yml: "owners: {bot: ['raw/*', 'r*']}\n"}, expect: [warning policy-loosened]}
    a changed schema file:
      - {put: {threadbook.yml: "kinds: {place: {schema: ./s.json}}\n", s.json: '{"required": ["title"]}'}, commit: true}
      - {put: {s.json: "{}"}, expect: [warning policy-loosened s.json]}
    what the base tightened later is not blamed on the branch:
      - {git: [branch side], put: {threadbook.yml: "context: {budget: 7000}\n"}, commit: true}
      - {git: [switch side], add: {places/dome.md: "White.\n"}, commit: true, check: --base main, expect: []}
    a trunk that was there before is not reported:
      - {put: {threadbook.yml: "history: {trunk: main, since: '${commit:HEAD}'}\n"}, commit: true}
      - {add: {threadbook.yml: "rules: {commit-reason: error}\n"}, expect: []}
    a kind that is renamed and requires the same is not shown:
      - {put: {threadbook.yml: "kinds: {clue: {glob: clues/*.md, category: append-only}}\n"}, commit: true}
      - {put: {threadbook.yml: "kinds: {hint: {glob: clues/*.md, category: append-only}}\n"}, expect: []}
      - {put: {threadbook.yml: "kinds: {hint: {glob: clues/*.md}}\n"}, expect: [warning policy-loosened threadbook.yml]}
    more sessions, kept transcripts and an agent dropped from owners:
      - {put: {threadbook.yml: "transcripts: ignore\nowners: {bot: [raw/]}\n"}, commit: true}
      - put: {threadbook.yml: "transcripts: keep\nrules: {thread-stale: {sessions: 11}}\n"}
        expect: ["warning policy-loosened threadbook.yml:1", "warning policy-loosened threadbook.yml:2", warning policy-loosened]
    a section that is no longer expected and a kind that is no longer like:
      - {put: {threadbook.yml: "kinds: {place: {sections: {expected: [Size]}}, clue: {glob: clues/*.txt, like: draft}}\n", places/dome.md: "# Dome\n## Size\n"}, commit: true}
      - {put: {threadbook.yml: "kinds: {clue: {glob: clues/*.txt, like: draft}}\n"}, expect: [warning policy-loosened]}
