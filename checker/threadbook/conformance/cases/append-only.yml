- clause: "5.1"
  title: Growth
  cases:
    an entry, a raw file and the log may grow:
      - {add: {entries/comet.md: "\nFading.\n", raw/night.txt: "22:00 haze\n", session-log.md: "\nMore.\n"}, commit: true, expect: []}
    new line ends, marks and encodings are no rewrite:
      - {recode: {entries/comet.md: [crlf, bom], raw/night.txt: [bom, utf-16le], session-log.md: [chomp]}, commit: true, expect: []}
    a new file mode is no rewrite:
      - {git: [update-index --chmod=+x raw/night.txt], check: --staged, expect: []}
    a last line with no line end cannot be extended:
      - {recode: {entries/comet.md: [chomp]}, commit: true}
      - {add: {entries/comet.md: "0\n"}, commit: true, expect: ["error history-rewritten entries/comet.md:5"]}
    a last line with no line end can be followed:
      - {recode: {entries/comet.md: [chomp]}, commit: true}
      - {add: {entries/comet.md: "\nFading.\n"}, commit: true, expect: []}
    an edit cannot hide behind new line ends:
      - {swap: {entries/comet.md: [west, east]}, recode: {entries/comet.md: [crlf, bom, utf-16le]}, expect: ["error history-rewritten entries/comet.md:3"]}
    blank lines count in an entry and not in the log:
      - {swap: {entries/comet.md: ["\n\n", "\n"], session-log.md: ["\n\n", "\n"]}, expect: [error history-rewritten entries/comet.md]}
    uncommitted text may be revised:
      - {put: {entries/nova.md: "# Nova\n\nBright.\n"}, stage: true}
      - {put: {entries/nova.md: "# Nova\n\nFaint.\n"}, expect: []}
    a checkout that converts line ends is no rewrite:
      - {clone: --config core.autocrlf=true, check: --strict, expect: []}
    an edit in a long run of growth is found:
      - {add: {session-log.md: "one\n"}, commit: true}
      - {add: {session-log.md: "two\n"}, commit: true}
      - {add: {session-log.md: "three\n"}, commit: true}
      - {swap: {session-log.md: [two, owt]}, add: {session-log.md: "four\n"}, commit: true, tag: edit}
      - {add: {session-log.md: "five\n"}, commit: true}
      - {add: {session-log.md: "six\n"}, commit: true, expect: [error history-rewritten session-log.md @edit]}
    an attachment may grow:
      - {put: {raw/a.png: "${hex:89500001}"}, commit: true}
      - {add: {raw/a.png: "${hex:0203}"}, expect: []}

- clause: "5.2"
  title: Renames
  cases:
    a rename that keeps the text:
      - {move: {entries/comet.md: entries/2026/comet.md}, commit: true, expect: []}
    a rename that also appends:
      - {move: {entries/comet.md: entries/visitor.md}, add: {entries/visitor.md: "Fading.\n"}, commit: true, expect: []}
    a move to another append-only kind:
      - {move: {entries/comet.md: raw/comet.md}, commit: true, expect: []}
    a rename that edits is a removal:
      - {move: {entries/comet.md: entries/visitor.md}, swap: {entries/visitor.md: [west, east]}, commit: true, expect: [error history-removed entries/comet.md]}
    a renamed file stays protected:
      - {move: {entries/comet.md: entries/visitor.md}, commit: true}
      - {swap: {entries/visitor.md: [west, east]}, commit: true, expect: [error history-rewritten entries/visitor.md]}
    a rename does not end an earlier rewrite:
      - {swap: {entries/comet.md: [west, east]}, commit: true, tag: edit}
      - {move: {entries/comet.md: entries/visitor.md}, commit: true, expect: [error history-rewritten entries/comet.md @edit]}
    one new file cannot stand for two old ones:
      - {put: {raw/a.txt: "rain\n", raw/b.txt: "rain\n"}, commit: true}
      - {drop: [raw/b.txt], move: {raw/a.txt: raw/c.txt}, commit: true, expect: [error history-removed]}
    a deleted empty file does not take the place of a renamed one:
      - {put: {raw/a.txt: ""}, commit: true}
      - {drop: [raw/a.txt], move: {raw/night.txt: raw/z.txt}, commit: true, expect: []}
    two files that begin alike are renamed together:
      - {put: {raw/a.txt: "rain\n", raw/b.txt: "rain\nhail\n"}, commit: true}
      - {move: {raw/a.txt: raw/z.txt, raw/b.txt: raw/y.txt}, add: {raw/z.txt: "sun\n"}, commit: true, expect: []}
    a renamed file's old name is given to a new one:
      - {move: {raw/night.txt: raw/night-1.txt}, put: {raw/night.txt: "20:00 fog\n"}, commit: true, expect: [error history-rewritten raw/night.txt]}
    book_dir changes and the files move with it:
      - {put: {threadbook.yml: "format: 1\n"}, commit: true}
      - move: {state.md: m/state.md, rules.md: m/rules.md, identity.md: m/identity.md, session-log.md: m/session-log.md, people: m/people, places: m/places, threads: m/threads, entries: m/entries, raw: m/raw}
        put: {threadbook.yml: "book_dir: m\n"}
        expect: []
      - {commit: true, expect: []}
    a move to a mutable kind that also appends is a removal:
      - {move: {raw/night.txt: drafts/night.txt}, add: {drafts/night.txt: "22:00 haze\n"}, expect: [error history-removed raw/night.txt]}
    a file that was emptied is restored under a new name:
      - {put: {raw/night.txt: ""}, commit: true}
      - {drop: [raw/night.txt], put: {raw/jan.txt: "21:04 clear\n21:40 comet in the finder\n"}, commit: true, expect: [warning history-restored raw/night.txt]}

- clause: "5.3"
  title: Merges
  cases:
    two branches append and a union merge joins them:
      - {put: {.gitattributes: "session-log.md merge=union\n"}, commit: true}
      - {git: [switch -c side], add: {session-log.md: "\n## 2026-01-03 Session 2-aa: east\n\nFlats.\n"}, commit: true}
      - {git: [switch main], add: {session-log.md: "\n## 2026-01-03 Session 2-bb: west\n\nDarks.\n"}, commit: true}
      - {git: [merge side], expect: []}
    two branches append and one is rebased:
      - {put: {.gitattributes: "*.txt merge=union\n"}, commit: true}
      - {git: [switch -c side], add: {raw/night.txt: "22:00 flats\n"}, commit: true}
      - {git: [switch main], add: {raw/night.txt: "22:05 darks\n"}, commit: true}
      - {git: [rebase main side], expect: []}
    a conflict that is resolved by keeping both sides:
      - {git: [switch -c side], add: {raw/night.txt: "22:00 flats\n"}, commit: true}
      - {git: [switch main], add: {raw/night.txt: "22:05 darks\n"}, commit: true}
      - {conflict: merge side, put: {raw/night.txt: "21:04 clear\n21:40 comet in the finder\n22:00 flats\n22:05 darks\n"}, stage: true, check: --staged, expect: []}
      - {commit: true, expect: []}
    a merge that drops the other side's lines:
      - {git: [switch -c side], add: {raw/night.txt: "22:00 flats\n"}, commit: true}
      - {git: [switch main], add: {raw/night.txt: "22:05 darks\n"}, commit: true}
      - {git: [merge -s ours --no-commit side], check: --staged, expect: [error history-rewritten raw/night.txt]}
      - {commit: true, expect: [error history-rewritten raw/night.txt @HEAD]}
      - {add: {raw/night.txt: "22:00 flats\n"}, commit: true, expect: [warning history-restored raw/night.txt]}
    a merge that drops the other side's entry:
      - {git: [switch -c side], put: {entries/nova.md: "# Nova\n\nBright.\n"}, commit: true}
      - {git: [switch main, merge --no-ff -s ours side], expect: [error history-removed entries/nova.md @HEAD]}
    an edit that is made in the merge itself:
      - {git: [switch -c side], add: {places/dome.md: "White.\n"}, commit: true}
      - {git: [switch main, merge --no-ff --no-commit side], swap: {entries/comet.md: [west, east]}, commit: true}
      - {expect: [error history-rewritten entries/comet.md @HEAD]}
    an edit on a branch is reported for its commit and not to the merge:
      - {git: [switch -c side], swap: {entries/comet.md: [west, east]}, drop: [raw/night.txt], commit: true}
      - {git: [switch main], add: {places/dome.md: "White.\n"}, commit: true}
      - {git: [merge side], expect: [error history-rewritten entries/comet.md @side, error history-removed raw/night.txt @side]}
    one side renames and the other appends:
      - {git: [switch -c side], move: {entries/comet.md: entries/visitor.md}, commit: true}
      - {git: [switch main], add: {entries/comet.md: "Fading.\n"}, commit: true}
      - {git: [merge side], expect: []}
    a merge keeps a rename and loses what the other side appended:
      - {git: [switch -c side], add: {entries/comet.md: "Fading.\n"}, commit: true}
      - {git: [switch main], move: {entries/comet.md: entries/visitor.md}, commit: true}
      - {git: [merge -s ours side], expect: [error history-removed entries/comet.md @HEAD]}
    a merge of three branches:
      - {git: [switch -c one], put: {raw/one.txt: "1\n"}, commit: true}
      - {git: [switch -c two start], put: {raw/two.txt: "2\n"}, commit: true}
      - {git: [switch main], put: {raw/three.txt: "3\n"}, commit: true}
      - {git: [merge --no-commit one two], check: --staged, expect: []}
      - {drop: [raw/two.txt], commit: true, expect: [error history-removed raw/two.txt @HEAD]}
    a third parent has not dropped what it never had:
      - {put: {raw/a.txt: "rain\n"}, commit: true}
      - {git: [switch -c one], put: {raw/one.txt: "1\n"}, commit: true}
      - {git: [switch -c two start], put: {raw/two.txt: "2\n"}, commit: true}
      - {git: [switch main], put: {raw/three.txt: "3\n"}, commit: true}
      - {git: [merge --no-commit one two], drop: [raw/a.txt], commit: true, expect: [error history-removed raw/a.txt @HEAD]}
    both sides add a file of one name and both texts are kept:
      - {git: [switch -c side], put: {raw/a.txt: "rain\n"}, commit: true}
      - {git: [switch main], put: {raw/a.txt: "hail\n"}, commit: true}
      - {conflict: merge side, put: {raw/a.txt: "hail\n", raw/b.txt: "rain\n"}, commit: true, expect: []}
    both sides add a picture of one name and both are kept:
      - {git: [switch -c side], put: {raw/a.png: "${hex:89500001}"}, commit: true}
      - {git: [switch main], put: {raw/a.png: "${hex:89500002}"}, commit: true}
      - {conflict: merge side, put: {raw/b.png: "${hex:89500001}"}, commit: true, expect: []}
    a merge that drops the other side's redaction:
      - {git: [switch -c side], swap: {entries/comet.md: [west, "[REDACTED:place]"]}, commit: "Hide the site\n\nIt is private.\n\nRedacts: entries/comet.md"}
      - {git: [switch main], add: {places/dome.md: "White.\n"}, commit: true}
      - {git: [merge -s ours side], expect: [error history-rewritten entries/comet.md @HEAD, error history-redacted entries/comet.md]}
    a redaction on one side and a rename on the other:
      - {git: [switch -c side], swap: {entries/comet.md: [west, "[REDACTED:place]"]}, commit: "Hide the site\n\nIt is private.\n\nRedacts: entries/comet.md"}
      - {git: [switch main], move: {entries/comet.md: entries/visitor.md}, commit: true}
      - {git: [merge side], expect: []}
    a redaction on one side and growth on the other:
      - {git: [switch -c side], swap: {entries/comet.md: [west, "[REDACTED:place]"]}, commit: "Hide the site\n\nIt is private.\n\nRedacts: entries/comet.md"}
      - {git: [switch main], add: {entries/comet.md: "Fading.\n"}, commit: true}
      - {git: [merge side], expect: []}
    an old loss remains after a merge that leaves its file alone:
      - {swap: {raw/night.txt: [clear, foggy]}, commit: true, tag: edit}
      - {git: [switch -c side], put: {raw/a.txt: "rain\n"}, commit: true}
      - {git: [switch main, merge --no-ff side], expect: [error history-rewritten raw/night.txt @edit]}
    a loss that one side restores is ended by the merge:
      - {swap: {raw/night.txt: [clear, foggy]}, commit: true, tag: edit}
      - {git: [switch -c side, revert HEAD, switch main], put: {raw/a.txt: "rain\n"}, commit: true}
      - {git: [merge side], expect: [warning history-restored raw/night.txt @edit]}
    a merge that undoes the other side's restore:
      - {drop: [raw/night.txt], commit: true, tag: loss}
      - {git: [switch -c side, revert HEAD, switch main, merge --no-ff -s ours side]}
      - {expect: [error history-removed raw/night.txt]}
    a merge redacts what a side appended:
      - {git: [switch -c side], add: {raw/night.txt: "22:00 Uma came\n"}, commit: true}
      - {git: [switch main, merge --no-ff --no-commit side], swap: {raw/night.txt: [Uma, "[REDACTED:name]"]}, stage: true, check: --staged, message: "Merge side\n", expect: [error history-rewritten raw/night.txt]}
      - {commit: "Merge side\n\nRedacts: raw/night.txt", check: --base start, expect: [warning history-redacted raw/night.txt @HEAD]}
    a merge may revise a file that its parents did not protect:
      - {put: {threadbook.yml: "kinds: {raw: {category: mutable}}\n"}, commit: true}
      - {git: [switch -c side], put: {raw/night.txt: "fog\n"}, commit: true}
      - {git: [switch main], put: {threadbook.yml: ""}, add: {places/dome.md: "White.\n"}, commit: true}
      - {git: [merge --no-commit side], put: {raw/night.txt: "21:04 clear\n21:40 comet in the finder\n"}, commit: true, expect: []}
    a merge may drop text that a parent did not protect:
      - {git: [switch -c side], put: {threadbook.yml: "kinds: {raw: {category: mutable}}\n"}, commit: true}
      - {add: {raw/night.txt: "22:00 fog\n"}, commit: true}
      - {git: [switch main, merge --no-ff --no-commit -s ours side], add: {raw/night.txt: "22:05 darks\n"}, commit: true, expect: []}
    a merge restores an emptied file and brings an empty one:
      - {put: {raw/night.txt: ""}, commit: true}
      - {git: [switch -c side start], put: {raw/dawn.txt: ""}, commit: true}
      - {git: [switch main, merge --no-commit side, checkout start -- raw/night.txt], commit: true, expect: [warning history-restored raw/night.txt]}
    a merge drops two files of one name and a third is deleted:
      - {git: [switch -c one], put: {raw/a.txt: "rain\n"}, commit: true}
      - {git: [switch -c two start], put: {raw/a.txt: "snow\n"}, commit: true}
      - {git: [switch main], put: {raw/a.txt: "hail\n"}, commit: true}
      - {conflict: merge one, drop: [raw/a.txt], commit: true, tag: loss}
      - {git: [merge two], drop: [raw/a.txt], commit: true, expect: [error history-removed raw/a.txt @loss, error history-removed raw/a.txt @HEAD]}
    a merge keeps an edit that the other side had undone:
      - {swap: {raw/night.txt: [clear, foggy]}, commit: true, tag: edit}
      - {git: [switch -c side, revert HEAD, switch main, merge --no-ff -s ours side]}
      - {expect: [error history-rewritten raw/night.txt @edit, error history-rewritten raw/night.txt @HEAD]}
    both sides cut a line and the merge puts text first:
      - {add: {raw/night.txt: "22:00 flats\n22:05 darks\n"}, commit: true}
      - {git: [switch -c side], swap: {raw/night.txt: ["22:00 flats\n", ""]}, commit: true}
      - {git: [switch main], swap: {raw/night.txt: ["22:05 darks\n", ""]}, commit: true}
      - {conflict: merge side, put: {raw/night.txt: "20:00 fog\n21:04 clear\n21:40 comet in the finder\n"}, commit: true}
      - {expect: [error history-rewritten raw/night.txt @side, error history-rewritten raw/night.txt @HEAD~, error history-rewritten raw/night.txt @HEAD]}
    a merge renames a file and loses what the other side appended:
      - {git: [switch -c side], add: {raw/night.txt: "22:00 flats\n"}, commit: true}
      - {git: [switch main, merge --no-ff --no-commit -s ours side], move: {raw/night.txt: raw/jan.txt}, commit: true}
      - {expect: [error history-removed raw/night.txt @HEAD]}

- clause: "5.4"
  title: Restores
  cases:
    a restore that loses what was appended since:
      - {swap: {raw/night.txt: [clear, foggy]}, commit: true}
      - {add: {raw/night.txt: "22:00 flats\n"}, commit: true}
      - {git: [checkout start -- raw/night.txt], commit: true, expect: [error history-rewritten raw/night.txt]}
      - {add: {raw/night.txt: "22:00 flats\n"}, commit: true, expect: [warning history-restored raw/night.txt]}
    a restore that keeps what was appended since:
      - {swap: {raw/night.txt: [clear, foggy]}, commit: true}
      - {add: {raw/night.txt: "22:00 flats\n"}, commit: true}
      - {swap: {raw/night.txt: [foggy, clear]}, stage: true, check: --staged, expect: [warning history-restored raw/night.txt]}
      - {commit: true, expect: [warning history-restored raw/night.txt]}
    a deleted file comes back under another name:
      - {drop: [raw/night.txt], commit: true}
      - {put: {raw/jan.txt: "21:04 clear\n21:40 comet in the finder\n"}, commit: true, expect: [warning history-restored raw/night.txt]}
    other text under the old name is no restore:
      - {drop: [raw/night.txt], commit: true, tag: loss}
      - {put: {raw/night.txt: "20:00 fog\n"}, commit: true, expect: [error history-removed raw/night.txt @loss]}
    a restored text can be lost again:
      - {swap: {raw/night.txt: [clear, foggy]}, commit: true}
      - {git: [revert HEAD]}
      - {swap: {raw/night.txt: [clear, rainy]}, commit: true, expect: [error history-rewritten raw/night.txt @HEAD, warning history-restored]}
    a branch restores what its base had lost:
      - {swap: {entries/comet.md: [west, east]}, commit: true}
      - {git: [switch -c side, revert HEAD], check: --base main, expect: [warning history-restored entries/comet.md]}
    a restore must keep what a merge itself appended:
      - {swap: {raw/night.txt: [clear, foggy]}, commit: true}
      - {git: [switch -c side start], put: {raw/a.txt: "rain\n"}, commit: true}
      - {git: [switch main, merge --no-commit side], add: {raw/night.txt: "22:00 flats\n"}, commit: true}
      - {git: [checkout start -- raw/night.txt], commit: true, expect: [error history-rewritten raw/night.txt]}
    a restore must keep what a merge put between the lines:
      - {swap: {entries/comet.md: ["# Comet", "# Nova"]}, add: {entries/comet.md: "Fading.\n"}, commit: true}
      - {git: [switch -c side start], add: {entries/comet.md: "Green.\n"}, commit: true}
      - {git: [switch main, merge --no-commit -s ours side], swap: {entries/comet.md: [Fading, "Green.\nFading"]}, commit: true}
      - {git: [checkout start -- entries/comet.md], add: {entries/comet.md: "Fading.\n"}, commit: true, expect: [error history-rewritten entries/comet.md]}
    lines that a merge drops from both sides must all be restored:
      - {git: [switch -c side], add: {raw/night.txt: "22:00 flats\n"}, commit: true}
      - {git: [switch main], add: {raw/night.txt: "22:05 darks\n"}, commit: true}
      - {conflict: merge side, put: {raw/night.txt: "21:04 clear\n21:40 comet in the finder\n"}, commit: true, tag: loss}
      - {add: {raw/night.txt: "22:05 darks\n"}, commit: true, expect: [error history-rewritten raw/night.txt @loss]}
      - {add: {raw/night.txt: "22:00 flats\n"}, commit: true, expect: [warning history-restored raw/night.txt @loss]}
    undoing an edit does not end what a later merge lost:
      - {git: [switch -c side], add: {raw/night.txt: "22:00 flats\n"}, commit: true}
      - {git: [switch main], swap: {raw/night.txt: [clear, foggy]}, commit: true, tag: edit}
      - {git: [merge -s ours side], swap: {raw/night.txt: [foggy, clear]}, commit: true, expect: [error history-rewritten raw/night.txt]}
      - {add: {raw/night.txt: "22:00 flats\n"}, commit: true, expect: [warning history-restored raw/night.txt]}
    a merge that takes one side's restore must keep the other's lines:
      - {swap: {raw/night.txt: [clear, foggy]}, commit: true, tag: edit}
      - {git: [switch -c side], add: {raw/night.txt: "22:00 flats\n"}, commit: true}
      - {git: [switch main, revert HEAD, merge -s ours side], expect: [error history-rewritten raw/night.txt @HEAD, warning history-restored raw/night.txt @edit]}
    a merge that gives a deleted file's name to another is no restore:
      - {put: {raw/a.txt: "rain\n"}, drop: [raw/night.txt], commit: true, tag: loss}
      - {git: [switch -c side], put: {raw/b.txt: "hail\n"}, commit: true}
      - {git: [switch main, merge --no-ff --no-commit side], move: {raw/a.txt: raw/night.txt}, commit: true, expect: [error history-removed raw/night.txt @loss]}

- clause: "5.5"
  title: Redactions
  cases:
    a redaction with its trailer:
      - {swap: {entries/comet.md: [west, "[REDACTED:place]"]}, commit: "Hide the site\n\nIt is private.\n\nRedacts: entries/comet.md", expect: []}
    a redaction with no trailer is a rewrite until one names it:
      - {swap: {entries/comet.md: [west, "[REDACTED:place]"]}, commit: true, expect: [error history-rewritten entries/comet.md]}
      - {commit: "Declare the redaction\n\nIt was meant.\n\nRedacts: entries/comet.md", expect: []}
    a trailer for another file does not help:
      - {swap: {entries/comet.md: [west, "[REDACTED:place]"]}, commit: "Hide the site\n\nIt is private.\n\nRedacts: raw/night.txt"}
      - {expect: [error history-rewritten entries/comet.md]}
    a trailer does not excuse an edit beside the redaction:
      - {swap: {entries/comet.md: ["low in the west", "high in the [REDACTED:place]"]}, commit: "Hide the site\n\nIt is private.\n\nRedacts: entries/comet.md"}
      - {expect: [error history-rewritten entries/comet.md]}
    one marker cannot swallow several lines:
      - {swap: {entries/comet.md: ["west.\nTail of 3 degrees", "[REDACTED:place]"]}, commit: "Hide the site\n\nIt is private.\n\nRedacts: entries/comet.md"}
      - {expect: [error history-rewritten entries/comet.md]}
    a marker cannot stand for a whole sentence on its line:
      - {swap: {entries/comet.md: ["Seen low in the west.", "[REDACTED:place]"]}, commit: "Hide the site\n\nIt is private.\n\nRedacts: entries/comet.md"}
      - {expect: [error history-rewritten entries/comet.md]}
    a key block is redacted as one:
      - {add: {raw/night.txt: "${secret:private-key}\n22:00 flats\n"}, commit: true}
      - {swap: {raw/night.txt: ["${secret:private-key}", "[REDACTED:private-key]"]}, commit: "Take out the camera's key\n\nIt leaked.\n\nRedacts: raw/night.txt"}
      - {expect: [error secret-in-history raw/night.txt]}
    the trailer is asked for once there is a message:
      - {swap: {entries/comet.md: [west, "[REDACTED:place]"]}, stage: true, check: --staged, expect: [warning history-redacted]}
      - {check: --staged, message: "Hide the site\n\nIt is private.\n", expect: [error history-rewritten entries/comet.md]}
    a trailer names a path with a space:
      - {put: {raw/at home.txt: "gate code 4471 tonight\n"}, commit: true}
      - {swap: {raw/at home.txt: ["4471", "[REDACTED:code]"]}, commit: "Hide the gate code\n\nIt is private.\n\nRedacts: raw/at home.txt", expect: []}
    several parts of one line are redacted:
      - {swap: {entries/comet.md: ["low in the west", "[REDACTED:a] in the [REDACTED:b]"]}, expect: [warning history-redacted]}
      - {swap: {entries/comet.md: [" in the ", " by the "]}, expect: [error history-rewritten entries/comet.md]}
    a marker that replaces nothing is an insertion:
      - {swap: {entries/comet.md: [west, "[REDACTED:a]west"]}, expect: [error history-rewritten entries/comet.md]}
      - {swap: {entries/comet.md: ["[REDACTED:a]west", "[REDACTED:a]we[REDACTED:b]"]}, expect: [error history-rewritten entries/comet.md]}
    a key block's marker cannot take the next line along:
      - {add: {raw/night.txt: "${secret:private-key}\nflats\n22:00 darks\n"}, commit: true}
      - {swap: {raw/night.txt: ["${secret:private-key}\nflats", "[REDACTED:private-key]"]}, expect: [error history-rewritten raw/night.txt, error secret-in-history]}
    a marker does not excuse an edit before it:
      - {swap: {entries/comet.md: ["Seen low in the west", "Lost low in the [REDACTED:place]"]}, expect: [error history-rewritten entries/comet.md]}
    a union merge brings a redacted key back, and may drop it again:
      - {put: {.gitattributes: "session-log.md merge=union\n"}, add: {session-log.md: "Used ${secret:github} here.\n"}, commit: true}
      - {git: [switch -c side], add: {session-log.md: "\n## 2026-01-03 Session 2: east\n\nFlats.\n"}, commit: true}
      - {git: [switch main], swap: {session-log.md: ["${secret:github}", "[REDACTED:key]"]}, commit: "Take out the key\n\nIt leaked.\n\nRedacts: session-log.md"}
      - {git: [merge --no-commit side], check: --staged, expect: ["error secret-found session-log.md:7"]}
      - {swap: {session-log.md: ["Used ${secret:github} here.\n", ""]}, commit: true, expect: [error secret-in-history session-log.md]}
    a key that a union merge brought back is redacted again:
      - {put: {.gitattributes: "session-log.md merge=union\n"}, add: {session-log.md: "Used ${secret:github} here.\n"}, commit: true}
      - {git: [switch -c side], swap: {session-log.md: ["${secret:github}", "[REDACTED:key]"]}, commit: "Take out the key\n\nIt leaked.\n\nRedacts: session-log.md"}
      - {git: [switch main], add: {session-log.md: "\n## 2026-01-03 Session 2: east\n\nFlats.\n"}, commit: true}
      - {git: [merge side], expect: ["error secret-found session-log.md:6"]}
      - {swap: {session-log.md: ["${secret:github}", "[REDACTED:key]"]}, commit: "Take out the key again\n\nIt came back.\n\nRedacts: session-log.md", expect: [error secret-in-history session-log.md]}
    a rebased redaction names its file as it was called:
      - {git: [switch -c side], swap: {entries/comet.md: [west, "[REDACTED:place]"]}, commit: "Hide the site\n\nIt is private.\n\nRedacts: entries/comet.md"}
      - {git: [switch main], move: {entries/comet.md: entries/visitor.md}, commit: true}
      - {git: [rebase main side], expect: []}
    a merge onto a trunk carries a redaction into a renamed file:
      - {put: {threadbook.yml: "history: {trunk: main}\n"}, commit: true}
      - {git: [switch -c side], swap: {entries/comet.md: [west, "[REDACTED:place]"]}, commit: "Hide the site\n\nIt is private.\n\nRedacts: entries/comet.md"}
      - {git: [switch main], move: {entries/comet.md: entries/visitor.md}, commit: true}
      - {git: [merge --no-commit side], check: --staged, message: "Merge side\n", expect: [warning history-redacted entries/visitor.md]}
      - {commit: true, expect: []}
    the old name of another file is no trailer for this one:
      - {move: {entries/comet.md: entries/visitor.md}, commit: true}
      - {swap: {raw/night.txt: [clear, "[REDACTED:sky]"]}, commit: "Hide the site\n\nIt is private.\n\nRedacts: entries/comet.md", expect: [error history-rewritten raw/night.txt]}
    a trailer names a file as it was called as a draft:
      - {put: {drafts/a.txt: "Uma came\n"}, commit: true}
      - {move: {drafts/a.txt: raw/a.txt}, commit: true}
      - {swap: {raw/a.txt: [Uma, "[REDACTED:name]"]}, commit: "Hide the guest\n\nIt is private.\n\nRedacts: drafts/a.txt", expect: []}
    a later commit supplies the trailer for a merge:
      - {git: [switch -c side], add: {raw/night.txt: "22:00 Uma came\n"}, commit: true}
      - {git: [switch main, merge --no-ff --no-commit side], swap: {raw/night.txt: [Uma, "[REDACTED:name]"]}, commit: true}
      - {commit: "Declare the redaction\n\nIt was meant.\n\nRedacts: raw/night.txt", expect: []}

- clause: "5.6"
  title: Trunks
  cases:
    a branch may revise and drop its own new entries:
      - {put: {threadbook.yml: "history: {trunk: main}\n"}, commit: true}
      - {git: [switch -c side], put: {entries/nova.md: "# Nova\n\nBright.\n", raw/a.txt: "a\n"}, commit: true}
      - {put: {entries/nova.md: "# Nova\n\nFaint.\n"}, drop: [raw/a.txt], commit: true, check: --base main, expect: []}
      - {git: [switch main, merge --no-ff side], expect: []}
    with no trunk a branch's own entries are protected:
      - {git: [switch -c side], put: {entries/nova.md: "# Nova\n\nBright.\n"}, commit: true}
      - {put: {entries/nova.md: "# Nova\n\nFaint.\n"}, commit: true, check: --base main, expect: [error history-rewritten entries/nova.md]}
    a branch may not touch what the trunk holds:
      - {put: {threadbook.yml: "history: {trunk: main}\n"}, commit: true}
      - {git: [switch -c side], swap: {entries/comet.md: [west, east]}, commit: true, check: --base main, expect: [error history-rewritten entries/comet.md @HEAD]}
      - {git: [switch main, merge --no-ff side], expect: [error history-rewritten entries/comet.md @HEAD]}
    the trunk's own commits are checked one by one:
      - {put: {threadbook.yml: "history: {trunk: main}\n"}, commit: true}
      - {put: {entries/nova.md: "# Nova\n\nBright.\n"}, commit: true}
      - {put: {entries/nova.md: "# Nova\n\nFaint.\n"}, commit: true, expect: [error history-rewritten entries/nova.md @HEAD]}
    a squash is one step and its mixing only a warning:
      - {put: {threadbook.yml: "history: {trunk: main}\n"}, commit: true, tag: old}
      - {git: [switch -c side], put: {entries/nova.md: "# Nova\n\nBright.\n"}, commit: true}
      - {add: {state.md: "\nA nova.\n"}, commit: true}
      - {git: [switch main, merge --squash side], check: --staged, expect: [warning commit-mixed]}
      - {commit: true, check: --before old, expect: [warning commit-mixed entries/nova.md @HEAD]}
    a branch that is behind the trunk may lack its newer text:
      - {put: {threadbook.yml: "history: {trunk: main}\n"}, commit: true}
      - {git: [branch side], put: {entries/nova.md: "# Nova\n\nBright.\n"}, commit: true}
      - {git: [switch side], add: {raw/night.txt: "22:00 flats\n"}, commit: true, check: --base main, expect: []}
    a branch that merges the trunk in and drops its entry:
      - {put: {threadbook.yml: "history: {trunk: main}\n"}, commit: true}
      - {git: [branch side], put: {entries/nova.md: "# Nova\n\nBright.\n"}, commit: true}
      - {git: [switch side, merge --no-ff -s ours main], check: --base main, expect: [error history-removed entries/nova.md]}
    a branch merges the trunk in and both had logged:
      - {put: {threadbook.yml: "history: {trunk: main}\n", .gitattributes: "session-log.md merge=union\n"}, commit: true}
      - {git: [branch side], add: {session-log.md: "\n## 2026-01-03 Session 2-aa: east\n\nFlats.\n"}, commit: true}
      - {git: [switch side], add: {session-log.md: "\n## 2026-01-03 Session 2-bb: west\n\nDarks.\n"}, commit: true}
      - {git: [merge main], check: --base main, expect: []}
      - {git: [switch main, merge --squash side], commit: true, expect: []}
    a staged merge on the trunk is checked for what it brings:
      - {put: {threadbook.yml: "history: {trunk: main}\n"}, commit: true}
      - {git: [switch -c side], swap: {entries/comet.md: [west, east]}, commit: true}
      - {git: [switch main, merge --no-ff --no-commit side], check: --staged, expect: [error history-rewritten entries/comet.md]}
    a staged merge cannot blame its cut on an earlier merge:
      - {put: {threadbook.yml: "history: {trunk: main}\n"}, commit: true}
      - {git: [branch side], put: {raw/a.txt: "rain\n"}, commit: true}
      - {git: [switch side, merge --no-ff main, switch main], put: {raw/b.txt: "hail\nsnow\n"}, commit: true}
      - {git: [switch side, merge --no-ff --no-commit main], put: {raw/b.txt: "hail\n"}, stage: true, check: --staged, expect: [error history-rewritten raw/b.txt]}
      - {drop: [raw/b.txt], stage: true, check: --staged, expect: [error history-removed raw/b.txt]}
    a staged merge cannot blame its cut on the branch's redaction:
      - {put: {threadbook.yml: "history: {trunk: main}\n"}, commit: true}
      - {git: [branch side], add: {raw/night.txt: "22:05 darks\n"}, commit: true}
      - {git: [switch side], swap: {raw/night.txt: [clear, "[REDACTED:sky]"]}, commit: "Hide the sky\n\nIt is private.\n\nRedacts: raw/night.txt"}
      - {git: [merge --no-commit -s ours main], check: --staged, expect: [error history-rewritten raw/night.txt]}
      - {commit: true, expect: [error history-rewritten raw/night.txt @HEAD]}
    a staged merge cannot blame its order on the branch's revision:
      - {put: {threadbook.yml: "history: {trunk: main}\n"}, commit: true}
      - {git: [branch side], add: {raw/night.txt: "22:05 darks\n"}, commit: true}
      - {git: [switch side], add: {raw/night.txt: "22:00 flat\n"}, commit: true}
      - {swap: {raw/night.txt: [flat, flats]}, commit: true}
      - {git: [merge --no-commit -s ours main], add: {raw/night.txt: "22:05 darks\n"}, stage: true, check: --staged, expect: [error history-rewritten raw/night.txt]}
    a branch's own edit is not blamed on its merge of the trunk:
      - {put: {threadbook.yml: "history: {trunk: main}\n"}, commit: true}
      - {git: [branch side], add: {entries/comet.md: "Fading.\n"}, commit: true}
      - {git: [switch side], swap: {entries/comet.md: [west, east]}, commit: true, tag: edit}
      - {git: [merge main], expect: [error history-rewritten entries/comet.md @edit]}
    origin's trunk is used if there is no local one:
      - {put: {threadbook.yml: "history: {trunk: main}\n"}, commit: true}
      - {git: [switch -c side], put: {raw/a.txt: "a\n"}, commit: true}
      - {clone: --branch side, put: {raw/a.txt: "b\n", raw/night.txt: "b\n"}, expect: [error history-rewritten raw/night.txt]}
    a branch cannot name a trunk to unprotect its own text:
      - {git: [branch old], put: {entries/nova.md: "# Nova\n\nBright.\n"}, commit: true}
      - {git: [switch -c side], put: {threadbook.yml: "history: {trunk: old}\n"}, commit: true}
      - {put: {entries/nova.md: "# Nova\n\nFaint.\n"}, commit: true, check: --base main, expect: [error history-rewritten entries/nova.md, warning policy-loosened]}
    a loss on a branch that the branch undid:
      - {put: {threadbook.yml: "history: {trunk: main}\n"}, commit: true}
      - {git: [switch -c side], swap: {entries/comet.md: [west, east]}, commit: true}
      - {git: [revert HEAD], check: --base main, expect: [warning history-restored entries/comet.md]}
    a redaction's trailer counts for the merge that brings it:
      - {put: {threadbook.yml: "history: {trunk: main}\n"}, commit: true}
      - {git: [switch -c side], swap: {entries/comet.md: [west, "[REDACTED:place]"]}, commit: "Hide the site\n\nIt is private.\n\nRedacts: entries/comet.md"}
      - {git: [switch main, merge --no-ff side], expect: []}
    an uncommitted change does not stand in for a missing trailer:
      - {put: {threadbook.yml: "history: {trunk: main}\n"}, commit: true}
      - {git: [switch -c side], swap: {entries/comet.md: [west, "[REDACTED:place]"]}, commit: true, check: --base main, expect: [error history-rewritten]}
    a branch that put its sessions first redacts one of the trunk's:
      - {put: {threadbook.yml: "history: {trunk: main}\n", .gitattributes: "session-log.md merge=union\n"}, commit: true}
      - {git: [branch side], add: {session-log.md: "\n## 2026-01-03 Session 2-aa: with Uma\n\nUma took flats.\n"}, commit: true}
      - {git: [switch side], add: {session-log.md: "\n## 2026-01-03 Session 2-bb: west\n\nDarks.\n"}, commit: true}
      - {git: [merge main], swap: {session-log.md: ["Uma\n\nUma", "[REDACTED:name]\n\n[REDACTED:name]"]}, commit: true, expect: [error history-rewritten session-log.md]}
      - {commit: "Declare the redaction\n\nIt was meant.\n\nRedacts: session-log.md", check: --base main, expect: [warning history-redacted session-log.md]}
      - {git: [switch main, merge --no-ff side], expect: []}
    a branch with no merge may not put a session between the trunk's:
      - {put: {threadbook.yml: "history: {trunk: main}\n", .gitattributes: "session-log.md merge=union\n"}, commit: true}
      - {add: {session-log.md: "\n## 2026-01-04 Session 3: east\n\nFlats.\n"}, commit: true}
      - {git: [switch -c side], swap: {session-log.md: ["## 2026-01-04", "## 2026-01-03 Session 2: west\n\n## 2026-01-04"]}, expect: [error history-rewritten session-log.md]}
    a merge may not put lines into a session of the trunk:
      - {put: {threadbook.yml: "history: {trunk: main}\n", .gitattributes: "session-log.md merge=union\n"}, commit: true}
      - {git: [switch -c side], swap: {session-log.md: ["Aligned", "## Aside\n\nAligned"]}, commit: true}
      - {git: [switch main, merge --no-ff side], expect: [error history-rewritten session-log.md @HEAD]}
    a squash may not put a session before the first:
      - {put: {threadbook.yml: "history: {trunk: main}\n", .gitattributes: "session-log.md merge=union\n"}, commit: true}
      - {swap: {session-log.md: ["## 2026", "## 2026-01-01 Session 0: eve\n\n## 2026"]}, commit: true, expect: [error history-rewritten session-log.md @HEAD]}
    a rename on a branch is no loss that was undone:
      - {put: {threadbook.yml: "history: {trunk: main}\n", .gitattributes: "session-log.md merge=union\n"}, commit: true}
      - {git: [switch -c side], drop: [raw/night.txt], commit: true}
      - {put: {raw/jan.txt: "21:04 clear\n21:40 comet in the finder\n"}, commit: true, expect: []}
    a cut after a rename on the branch is reported for the cut:
      - {put: {threadbook.yml: "history: {trunk: main}\n", .gitattributes: "session-log.md merge=union\n"}, commit: true}
      - {git: [switch -c side], move: {raw/night.txt: raw/jan.txt}, commit: true}
      - {put: {raw/jan.txt: "21:04 clear\n"}, stage: true, check: --staged, expect: [error history-removed raw/night.txt]}
      - {commit: true, expect: [error history-removed raw/night.txt @HEAD]}
    a branch's redaction is not pending after a rename:
      - {put: {threadbook.yml: "history: {trunk: main}\n"}, commit: true}
      - {git: [switch -c side], swap: {raw/night.txt: [clear, "[REDACTED:sky]"]}, commit: "Hide the sky\n\nIt is private.\n\nRedacts: raw/night.txt", tag: hide}
      - {move: {raw/night.txt: raw/jan.txt}, commit: true, expect: []}
      - {check: --base main, expect: [warning history-redacted raw/jan.txt @hide]}
    a push that brings the book and its trunk:
      - {start: repository, put: {README.md: "An observatory.\n"}, commit: true, tag: old}
      - {seed: ., put: {threadbook.yml: "history: {trunk: main}\n"}, commit: true, check: --before old, expect: []}
    a merge that redacts an entry may not put a block before it:
      - {put: {threadbook.yml: "history: {trunk: main}\n", .gitattributes: "session-log.md merge=union\n"}, commit: true}
      - {git: [switch -c side], swap: {entries/comet.md: ["# Comet\n\nSeen low in the west", "# Nova\n# Comet\n\nSeen low in the [REDACTED:place]"]}, commit: "Hide the site\n\nIt is private.\n\nRedacts: entries/comet.md"}
      - {git: [switch main, merge --no-ff side], expect: [error history-rewritten entries/comet.md]}

- clause: "5.7"
  title: Which config applies
  cases:
    a commit cannot switch off its own check:
      - {put: {threadbook.yml: "rules: {history-rewritten: off}\n"}, swap: {entries/comet.md: [west, east]}, commit: true}
      - {expect: [error history-rewritten entries/comet.md]}
    a commit cannot unprotect what it edits:
      - {put: {threadbook.yml: "kinds: {raw: {category: mutable}}\n", raw/night.txt: "fog\n"}, commit: true, expect: [error history-rewritten raw/night.txt]}
    an earlier loosening holds in a full check and not against the base:
      - {put: {threadbook.yml: "kinds: {raw: {category: mutable}}\n"}, commit: true}
      - {put: {raw/night.txt: "fog\n"}, commit: true, expect: []}
      - {check: --base start, expect: [error history-rewritten raw/night.txt, warning policy-loosened threadbook.yml]}
    the base's severity holds where it is stricter:
      - {put: {threadbook.yml: "rules: {commit-subject: off, history-removed: warning}\n"}, commit: true}
      - drop: [raw/night.txt]
        commit: "wip\n\nNo time."
        check: --base start
        expect: [error commit-subject, error history-removed, warning policy-loosened, warning policy-loosened]
    a later tightening does not reach back:
      - {put: {places/dome.md: "Rebuilt.\n"}, commit: true}
      - {put: {threadbook.yml: "kinds: {place: {category: append-only}}\n"}, commit: true, expect: []}
    a broken config in history counts as the last valid one:
      - {put: {threadbook.yml: "kinds: {place: {category: append-only}}\n"}, commit: true}
      - {put: {threadbook.yml: "kinds: [\n"}, commit: true}
      - {put: {places/dome.md: "Rebuilt.\n"}, commit: true, tag: edit}
      - {put: {threadbook.yml: "kinds: {place: {category: append-only}}\n"}, commit: true, expect: [error history-rewritten places/dome.md @edit]}
    commits from before the book are checked by its first config:
      - {start: repository, put: {raw/a.txt: "rain\n"}, commit: true}
      - {put: {raw/a.txt: "hail\n"}, commit: true, tag: edit}
      - {seed: ., commit: true, expect: [error history-rewritten raw/a.txt @edit]}
      - {put: {threadbook.yml: "history: {since: '${commit:edit}'}\n"}, commit: true, expect: []}
    removing the book for one commit unprotects nothing:
      - {put: {threadbook.yml: "kinds: {place: {category: append-only}}\n"}, commit: true, tag: kept}
      - {drop: [threadbook.yml, state.md, rules.md], commit: true}
      - {put: {places/dome.md: "Rebuilt.\n"}, commit: true, tag: edit}
      - {git: [checkout kept -- threadbook.yml state.md rules.md], commit: true, expect: [error history-rewritten places/dome.md @edit]}
    history.since never narrows a base:
      - {swap: {entries/comet.md: [west, east]}, commit: true}
      - {put: {threadbook.yml: "history: {since: '${commit:HEAD}'}\n"}, commit: true, expect: []}
      - {check: --base start, expect: [error history-rewritten entries/comet.md, warning policy-loosened]}
    text from before history.since is protected after it:
      - {put: {threadbook.yml: "history: {since: '${commit:HEAD}'}\n"}, commit: true}
      - {swap: {entries/comet.md: [west, east]}, commit: true, expect: [error history-rewritten entries/comet.md]}
    history.since must be a full id of a commit that is there:
      - {put: {threadbook.yml: "history: {since: start}\n"}, refuses: history.since}
      - {put: {threadbook.yml: "history: {since: 1234567890123456789012345678901234567890}\n"}, refuses: history.since}
    a change to the file that the config extends applies to later commits:
      - {put: {threadbook.yml: "extends: own.yml\n", own.yml: ""}, commit: true}
      - {put: {own.yml: "kinds: {place: {category: append-only}}\n"}, commit: true}
      - {put: {places/dome.md: "Rebuilt.\n"}, commit: true, expect: [error history-rewritten places/dome.md @HEAD]}
    the base's severity holds after a branch lowers it:
      - {git: [switch -c side], put: {threadbook.yml: "rules: {history-rewritten: warning}\n"}, commit: true}
      - {swap: {raw/night.txt: [clear, foggy]}, commit: true, check: --base main, expect: [error history-rewritten raw/night.txt @HEAD, warning policy-loosened]}
    a pending change cannot drop a kind with its files:
      - {put: {threadbook.yml: "kinds: {raw: {glob: sources/**}}\n"}, drop: [raw/night.txt], expect: [error history-removed raw/night.txt, warning policy-loosened]}

- clause: "5.8"
  title: What cannot be fixed
  cases:
    a flaw in an entry blocks only until it is committed:
      - {put: {entries/nova.md: "# Nova\n\ncaf${hex:e9}\n"}, expect: [error file-unreadable entries/nova.md]}
      - {commit: true, expect: [warning file-unreadable entries/nova.md], ids: same}
    an old flaw stays a warning when the entry grows or moves:
      - {put: {entries/nova.md: "# Nova\n<<<<<<< HEAD\n"}, commit: true}
      - {add: {entries/nova.md: "Fading.\n"}, expect: [warning file-conflict entries/nova.md]}
      - {git: [restore entries], move: {entries/nova.md: entries/star.md}, expect: [warning file-conflict entries/star.md]}
    a link that loses its target stays a warning when its entry grows:
      - {put: {entries/nova.md: "# Nova\n\nAfter [the comet](comet.md).\n"}, commit: true}
      - {move: {entries/comet.md: entries/visitor.md}, expect: [warning link-broken entries/nova.md]}
      - {add: {entries/nova.md: "Fading.\n"}, expect: [warning link-broken entries/nova.md], ids: same}
    a new link to nothing at the end of an old entry is an error:
      - {add: {entries/comet.md: "See [the nova](nova.md).\n"}, expect: [error link-broken entries/comet.md]}
    a new flaw at the end of an old entry is an error:
      - {add: {entries/comet.md: "<<<<<<< HEAD\n"}, expect: [error file-conflict entries/comet.md]}
    a second conflict is not excused by the first:
      - {add: {entries/comet.md: "<<<<<<< HEAD\n"}, commit: true}
      - {add: {entries/comet.md: "<<<<<<< HEAD\n"}, expect: [error file-conflict entries/comet.md]}
    with a trunk a flaw blocks until the trunk holds it:
      - {put: {threadbook.yml: "history: {trunk: main}\n"}, commit: true}
      - {git: [switch -c side], put: {entries/nova.md: "# Nova\n<<<<<<< HEAD\n"}, commit: true, expect: [error file-conflict entries/nova.md]}
      - {git: [switch main, merge side], expect: [warning file-conflict entries/nova.md]}
    a committed flaw in a mutable record stays an error:
      - {put: {people/uma.md: "# Uma\n## Knows\n"}, commit: true, expect: [error schema-invalid people/uma.md]}
    a flaw that a merge brings in a committed entry is a warning:
      - {git: [switch -c side], put: {entries/nova.md: "# Nova\n<<<<<<< HEAD\n"}, commit: true}
      - {git: [switch main, merge --no-ff --no-commit side], expect: [warning file-conflict entries/nova.md]}
    before the first commit every flaw can still be fixed:
      - {start: repository, seed: ., put: {threadbook.yml: "history: {trunk: main}\n", entries/nova.md: "# Nova\n<<<<<<< HEAD\n"}, expect: [error file-conflict entries/nova.md]}

- clause: "5.9"
  title: Revisions
  cases:
    a published text may change if its earlier version is kept:
      - &essay {put: {threadbook.yml: "kinds: {essay: {like: entry, glob: entries/essays/**}, draft: {publish: essay}}\n"}, commit: true}
      - &dome {put: {entries/essays/dome.md: "# Dome\n\nIt leeks.\n\nWe mop.\n"}, commit: true, tag: published}
      - &revised {put: {entries/essays/dome.md: "# Dome\n\nSupersedes: [earlier](../earlier/dome.0a1b2c3d.md)\n\nIt leaks.\n", entries/earlier/dome.0a1b2c3d.md: "# Dome\n\nIt leeks.\n\nWe mop.\n"}}
      - {stage: true, check: --staged, expect: []}
      - {commit: true, expect: []}
      - {check: --before published, expect: []}
    the edit alone is a rewrite:
      - *essay
      - *dome
      - {swap: {entries/essays/dome.md: [leeks, leaks]}, expect: ["error history-rewritten entries/essays/dome.md:3"]}
    the earlier version must be whole:
      - *essay
      - *dome
      - *revised
      - {swap: {entries/earlier/dome.0a1b2c3d.md: ["We mop.\n", ""]}, expect: [error history-rewritten entries/essays/dome.md]}
    the earlier version is append-only:
      - *essay
      - *dome
      - *revised
      - {commit: true}
      - {swap: {entries/earlier/dome.0a1b2c3d.md: [mop, bail]}, expect: [error history-rewritten entries/earlier/dome.0a1b2c3d.md]}
    a later commit may keep it:
      - *essay
      - *dome
      - {swap: {entries/essays/dome.md: [leeks, leaks]}, commit: true}
      - {put: {entries/earlier/dome.0a1b2c3d.md: "# Dome\n\nIt leeks.\n\nWe mop.\n"}, commit: true, expect: []}
    a redaction in the earlier version needs its trailer:
      - *essay
      - *dome
      - *revised
      - {swap: {entries/earlier/dome.0a1b2c3d.md: [We mop, "[REDACTED:name] mop"]}, commit: true, expect: [error history-rewritten entries/essays/dome.md]}
      - {commit: "Declare an earlier redaction\n\nIt names someone.\n\nRedacts: entries/essays/dome.md\n", expect: []}
    a plain entry is not revised in place:
      - {put: {entries/earlier/comet.0a1b2c3d.md: "# Comet\n\nSeen low in the west.\nTail of 3 degrees.\nMagnitude 6\n"}, swap: {entries/comet.md: [west, east]}, expect: [error history-rewritten entries/comet.md]}
