- clause: "4.5"
  title: Statuses
  cases:
    a status that is not listed means active:
      - {put: {threads/roof.md: "# Roof\n\nStatus: waiting for the crane\n"}, expect: [warning thread-unindexed threads/roof.md]}
    the first words decide, in any case and formatting:
      - put: {threads/a.md: "# A\nStatus: ✅ RESOLVED (in May)\n", threads/b.md: "# B\nStatus: On hold until spring\n", threads/c.md: "# C\nStatus: not done\n"}
        expect: [warning thread-unindexed threads/c.md]
    a kind has words of its own:
      - put:
          threadbook.yml: "kinds: {omen: {like: thread, glob: omens/*.md, statuses: {closed: [came true]}}}\n"
          omens/a.md: "# A\nStatus: Came true\n"
          omens/b.md: "# B\nStatus: foretold\n"
        expect: [warning thread-unindexed omens/b.md]

- clause: "4.6"
  title: Facts
  cases:
    case, spacing, quotes and a full stop make no other fact:
      - {put: {people/uma.md: "# Uma\n## Knows\n- Noor’s  LENS is cracked.\n## Doesn't Know\n- noor's lens is cracked\n"}, expect: [error knowledge-conflict people/uma.md]}
    provenance makes no other fact:
      - put: {people/uma.md: "# Uma\n## Knows\n- The dome leaks (from Noor, 2026-01-02, session 1)\n## Doesn't Know\n- The dome leaks\n"}
        expect: [error knowledge-conflict people/uma.md]
    a bracket that is no provenance is part of the fact:
      - {put: {people/uma.md: "# Uma\n## Knows\n- The dome leaks (a little)\n## Doesn't Know\n- The dome leaks (a lot)\n"}, expect: []}
    a block id joins two wordings:
      - {put: {people/uma.md: "# Uma\n## Knows\n- Rain gets in ^leak\n## Doesn't Know\n- The dome leaks ^leak\n"}, expect: [error knowledge-conflict people/uma.md]}
    a tag, a highlight or a comment makes no other fact:
      - {put: {people/uma.md: "# Uma\n## Knows\n- The ==dome== leaks %% badly %%\n## Doesn't Know\n- The dome leaks #repairs\n"}, expect: [error knowledge-conflict people/uma.md]}
    a tag that the sentence needs is one of its words:
      - {put: {people/uma.md: "# Uma\n## Knows\n- Alerts go to #dome\n## Doesn't Know\n- Alerts go to #night\n"}, expect: []}
    a row of a table and a line of a callout are facts:
      - put: {people/uma.md: "# Uma\n## Knows\n\n| Fact | From |\n|---|---|\n| The dome leaks | |\n\n## Doesn't Know\n\n> [!note] So far\n> The dome leaks\n"}
        expect: [error knowledge-conflict people/uma.md]
    the header of a table is no fact:
      - {put: {people/uma.md: "# Uma\n## Knows\n\n| Fact |\n|---|\n| It rains |\n\n## Doesn't Know\n\n| Fact |\n|---|\n| It snows |\n"}, expect: []}
    a placeholder is no fact:
      - {put: {people/uma.md: "# Uma\n## Knows\n- (nothing yet)\n## Doesn't Know\n- (nothing yet)\n"}, expect: []}
    composed and decomposed letters are the same:
      - {put: {people/uma.md: "# Uma\n## Knows\n* The caf\u00e9 shut\n## Doesn't Know\n1. The cafe\u0301 shut\n"}, expect: [error knowledge-conflict people/uma.md]}

- clause: "4.7"
  title: Links
  cases:
    relative links, encoded or in angle brackets:
      - put: {places/tool shed.md: "Damp.\n"}
        add: {threads/mirror.md: "\n[a](../places/tool%20shed.md#door) [b](<../places/tool shed.md>) [c](./../raw/night.txt \"log\") [d](../people/)\n"}
        expect: []
    wiki links by file name, title and alias:
      - put: {places/hut.md: "---\naliases: [Warm Room]\n---\n# Control hut\n"}
        add: {threads/mirror.md: "\n[[hut]] [[Control hut|there]] [[warm room#door]] [[people/noor]] ![[night.txt]]\n"}
        expect: []
    code and comments hold no links:
      - {add: {threads/mirror.md: "\n`[[gone]]`\n\n```\n[a](gone.md)\n```\n\n<!-- [a](gone.md) -->\n"}, expect: []}
    a link by reference and a picture are links:
      - add: {threads/mirror.md: "\n[plan][p]\n![](../entries/gone.png)\n\n[p]: ../entries/plan.md\n"}
        expect: ["error link-broken threads/mirror.md:5", "error link-broken threads/mirror.md:6"]

- clause: "4.8"
  title: Sessions
  cases:
    a file in sessions/ is part of the log:
      - put: {sessions/2026-01-03-2-k4qz.md: "## 2026-01-03 Session 2-k4qz: flats\n\nTook flats.\n"}
        add: {people/pavel.md: "\n## Knows\n\n- The dome leaks (from Noor, session 2-k4qz)\n"}
        commit: true
        expect: []
      - {swap: {sessions/2026-01-03-2-k4qz.md: [Took, Lost]}, expect: [error history-rewritten]}
    a heading in a code block is no session:
      - add: {session-log.md: "\n```\n## 2026-01-03 Session 7: sample\n```\n", people/pavel.md: "\n## Knows\n\n- It rained (session 7)\n"}
        commit: true
        expect: [warning knowledge-source people/pavel.md]

- clause: "7.22"
  title: session-unlogged
  cases:
    a changed state is reported until a session is logged:
      - {add: {state.md: "\nClouds.\n"}, commit: true, expect: [warning session-unlogged state.md]}
      - {add: {session-log.md: "\n## 2026-01-03 Session 2: clouds\n\nWaited.\n"}, commit: true, expect: []}
    several unlogged entries are one finding:
      - {put: {entries/a.md: "A\n"}, commit: true}
      - {put: {entries/b.md: "B\n"}, commit: true, expect: [warning session-unlogged]}
    other changes need no session:
      - {add: {places/dome.md: "White.\n"}, move: {entries/comet.md: entries/visitor.md}, recode: {state.md: [crlf]}, commit: true, expect: []}
    blank lines in the log are no session:
      - {add: {state.md: "\nClouds.\n", session-log.md: "\n\n"}, commit: true, expect: [warning session-unlogged]}
    a trailer names the session that the commit belongs to:
      - {put: {entries/a.md: "A\n"}, commit: "Write up first light\n\nIt was owed.\n\nSession: 1", expect: []}
    an entry needs a session, but not while it is staged:
      - {add: {entries/comet.md: "Fading.\n"}, stage: true, check: --staged, expect: []}
      - {expect: [warning session-unlogged entries/comet.md]}
    a book that has removed the log has no sessions to log:
      - {put: {threadbook.yml: "kinds: {log: null}\n"}, commit: true}
      - {add: {state.md: "\nClouds.\n"}, commit: true, expect: []}
    an entry that loses a blank line has no new text:
      - {put: {entries/comet.md: "# Comet\nSeen low in the west.\nTail of 3 degrees.\nMagnitude 6\nFading.\n"}, expect: [error history-rewritten entries/comet.md]}
    an entry that is only saved again or redacted needs no session:
      - {recode: {entries/comet.md: [crlf]}, expect: []}
      - {swap: {entries/comet.md: [west, "[REDACTED:place]"]}, expect: [warning history-redacted]}

- clause: "7.23"
  title: link-broken
  cases:
    a link to a thread that is not there:
      - {add: {state.md: "- [Roof](threads/roof.md)\n"}, expect: ["error link-broken state.md:10"]}
    a wiki link to nothing:
      - {add: {threads/mirror.md: "\nAsk [[Ottoline]].\n"}, expect: ["warning link-broken threads/mirror.md:5"]}
    the web and files outside the book are not checked:
      - {add: {threads/mirror.md: "\n[a](https://example.org/x.md) [b](../src/gone.py) [c](#top)\n"}, expect: []}
    a target that git ignores is no target:
      - put: {.gitignore: "raw/big.fits\n", raw/big.fits: "x"}
        add: {threads/mirror.md: "\n[frame](../raw/big.fits)\n"}
        expect: [error link-broken threads/mirror.md]
    a commit that deletes the target of an untouched file is blocked:
      - {drop: [threads/mirror.md], stage: true, check: --staged, expect: [error link-broken state.md]}
    in a committed entry it is a warning:
      - {put: {entries/nova.md: "# Nova\n\nSource: [notes](../raw/nova.txt)\n"}, expect: [error link-broken entries/nova.md]}
      - {commit: true, expect: [warning link-broken entries/nova.md], ids: same}
    an unreadable target is still a target:
      - {add: {threads/mirror.md: "${hex:ff}"}, expect: [error file-unreadable threads/mirror.md]}
    a staged entry may link to a record that is still to be committed:
      - {put: {entries/nova.md: "# Nova\n\nSeen by [Uma](../people/uma.md).\n"}, stage: true, check: --staged, expect: [error link-broken entries/nova.md]}
      - {put: {people/uma.md: "# Uma\n## Knows\n## Doesn't Know\n"}, check: --staged, expect: [warning link-broken entries/nova.md]}
    a staged entry may not leave its source behind:
      - {put: {entries/nova.md: "# Nova\n\nSee [the plate](../raw/plate.txt).\n", README.md: "Hello.\n"}, stage: true}
      - {put: {raw/plate.txt: "1\n"}, check: --staged, expect: [error link-broken entries/nova.md]}
    staged state may not leave its new thread behind:
      - {add: {state.md: "- [Roof](threads/roof.md)\n"}, stage: true}
      - {put: {threads/roof.md: "# Roof\n\nStatus: active\n"}, check: --staged, expect: [error link-broken state.md]}
    a link is checked with no repository too:
      - {start: folder, seed: ., add: {state.md: "- [Roof](threads/roof.md)\n"}, expect: [error link-broken state.md, error history-incomplete]}

- clause: "7.24"
  title: thread-unindexed
  cases:
    an active thread that the state leaves out:
      - {put: {threads/roof.md: "# Roof\n\nStatus: active\n"}, expect: [warning thread-unindexed threads/roof.md]}
    a closed thread that is still listed as active:
      - {swap: {threads/mirror.md: [active, resolved]}, expect: ["warning thread-unindexed state.md:9"]}
    a link or a name is enough:
      - put: {threads/roof.md: "# Roof\n\nStatus: active\n", threads/gate.md: "# New gate\n\nStatus: active\n"}
        add: {state.md: "- [[roof]]\n- New gate: ordered\n"}
        expect: []
    a closed thread may be linked from another section:
      - {put: {threads/roof.md: "# Roof\n\nStatus: done\n"}, add: {state.md: "\n## Timeline\n\n- [Roof](threads/roof.md) mended\n"}, expect: []}
    a branch leaves the state to the trunk:
      - {put: {threadbook.yml: "history: {trunk: main}\n"}, commit: true}
      - {git: [switch -c side], put: {threads/roof.md: "# Roof\n\nStatus: active\n"}, commit: true, check: --base main, expect: []}

- clause: "7.25"
  title: thread-stale
  cases:
    under and at the number of sessions, and then touched:
      - {put: {threadbook.yml: "rules: {thread-stale: {sessions: 2}}\n"}, commit: true}
      - {add: {session-log.md: "\n## 2026-01-03 Session 2: flats\n\nFlats.\n"}, commit: true, expect: []}
      - {add: {session-log.md: "\n## 2026-01-04 Session 3: darks\n\nDarks.\n"}, commit: true, expect: [warning thread-stale threads/mirror.md]}
      - {add: {threads/mirror.md: "\nSent for coating.\n"}, commit: true, expect: []}
    a paused thread does not go stale:
      - {put: {threadbook.yml: "rules: {thread-stale: {sessions: 1}}\n"}, swap: {threads/mirror.md: [active, paused]}, commit: true}
      - {add: {session-log.md: "\n## 2026-01-03 Session 2: flats\n\n## 2026-01-04 Session 3: darks\n"}, commit: true, expect: []}
    sessions count and not commits or days:
      - {put: {threadbook.yml: "rules: {thread-stale: {sessions: 2}}\n"}, commit: true}
      - {add: {session-log.md: "\n## 2031-06-01 Session 2: back\n"}, commit: true}
      - {add: {session-log.md: "Dusted.\n"}, commit: true, expect: []}

- clause: "7.26"
  title: knowledge-conflict
  cases:
    a fact that was copied and not moved:
      - {swap: {people/noor.md: ["leaks\n", "leaks\n- The grant is late\n"]}, expect: [error knowledge-conflict people/noor.md]}
    a fact and its opposite are two facts:
      - {add: {people/noor.md: "- The dome no longer leaks\n"}, expect: []}

- clause: "7.27"
  title: knowledge-source
  cases:
    a teller who does not know the fact:
      - {put: {people/uma.md: "# Uma\n## Knows\n- The grant is late (from Noor, session 1)\n## Doesn't Know\n"}, expect: ["warning knowledge-source people/uma.md:3"]}
    a teller who knows it:
      - {put: {people/uma.md: "# Uma\n## Knows\n- the grant is late. (from pavel, 2 January, session 1)\n## Doesn't Know\n"}, expect: []}
    a session that is not in the log:
      - {put: {people/uma.md: "# Uma\n## Knows\n- The dome leaks (from Noor, session 9)\n## Doesn't Know\n"}, expect: ["warning knowledge-source people/uma.md:3"]}
    a teller with no record is not checked:
      - {put: {people/uma.md: "# Uma\n## Knows\n- It will snow (from the forecast, session 1)\n## Doesn't Know\n"}, expect: []}
    the session under way may be cited until the commit:
      - {put: {people/uma.md: "# Uma\n## Knows\n- The dome leaks (from Noor, session 2)\n## Doesn't Know\n"}, expect: []}
      - {commit: true, expect: [warning knowledge-source people/uma.md]}
    a session with a suffix may be under way though others saved since:
      - {add: {session-log.md: "\n## 2026-01-03 Session 2-aa: east\n"}, commit: true}
      - {swap: {people/noor.md: ["leaks\n", "leaks\n- The roof sticks (session 2-bb)\n"]}, expect: []}
      - {swap: {people/noor.md: [2-bb, 4-bb]}, expect: [warning knowledge-source people/noor.md]}
    a teller who learns it only in a later session:
      - {add: {session-log.md: "\n## 2026-01-03 Session 2: east\n"}, swap: {people/pavel.md: ["late\n", "late\n- The roof sticks (session 2)\n"], people/noor.md: ["leaks\n", "leaks\n- The roof sticks (from Pavel, session 2)\n"]}, expect: []}
      - {swap: {people/noor.md: [session 2, session 1]}, expect: [warning knowledge-source people/noor.md]}
    the first session may be cited while the log has none:
      - {start: repository, seed: ., put: {session-log.md: "# Sessions\n"}, swap: {people/noor.md: ["leaks\n", "leaks (session 1)\n"]}, expect: []}
      - {swap: {people/noor.md: [session 1, session 2]}, expect: [warning knowledge-source people/noor.md]}
    a session may be cited without its suffix:
      - {add: {session-log.md: "\n## 2026-01-03 Session 2-aa: east\n"}, swap: {people/noor.md: ["leaks\n", "leaks (session 2)\n"]}, commit: true, expect: []}

- clause: "7.28"
  title: knowledge-unexplained
  cases:
    a fact that changes sides with no provenance:
      - put: {people/noor.md: "# Noor\n## Knows\n- The dome leaks\n- The grant is late\n## Doesn't Know\n"}
        expect: ["warning knowledge-unexplained people/noor.md:4"]
      - {commit: true, check: --base start, expect: [warning knowledge-unexplained people/noor.md], ids: same}
      - {expect: []}
    a fact that changes sides with provenance:
      - {put: {people/noor.md: "# Noor\n## Knows\n- The dome leaks\n- The grant is late (from Pavel, session 1)\n## Doesn't Know\n"}, expect: []}
    a fact that vanishes:
      - {swap: {people/noor.md: ["- The dome leaks\n", ""]}, expect: [warning knowledge-unexplained people/noor.md]}
    a record that is renamed loses nothing:
      - {move: {people/noor.md: people/staff/n.md}, expect: []}
    a fact with a block id may be reworded:
      - {swap: {people/noor.md: [leaks, leaks ^leak]}, commit: true}
      - {swap: {people/noor.md: [The dome leaks, Rain gets in]}, expect: []}
    only a person can forget:
      - {add: {places/dome.md: "\n## Knows\n\n- The wind\n"}, commit: true}
      - {swap: {places/dome.md: ["- The wind\n", ""]}, expect: []}

- clause: "7.29"
  title: entry-supersedes
  cases:
    a target that is not there is no broken link as well:
      - {put: {entries/nova.md: "# Nova\n\nSupersedes: [old](star.md)\n"}, expect: ["error entry-supersedes entries/nova.md:3"]}
    one entry supersedes two:
      - {put: {entries/a.md: "# A\n\nSupersedes: [[comet]]\n"}, commit: true}
      - {put: {entries/b.md: "# B\n\n**Supersedes**: [a](a.md), [[comet]]\n"}, expect: []}
    an entry that supersedes itself:
      - {put: {entries/a.md: "---\nsupersedes: '[[a]]'\n---\n# A\n"}, expect: [error entry-supersedes entries/a.md]}
    an entry that gave way to a successor that was then rejected:
      - {put: {entries/nova.md: "# Nova\n\nStatus: proposed\n"}, commit: true}
      - {add: {entries/comet.md: "\nStatus: superseded by [Nova](nova.md)\n"}, commit: true, expect: [warning entry-supersedes entries/comet.md]}
      - {add: {entries/nova.md: "\nStatus: rejected\n"}, commit: true, expect: [warning entry-supersedes entries/comet.md], ids: same}
      - {add: {entries/comet.md: "\nStatus: accepted\n"}, expect: []}
    an entry that gave way to an accepted successor:
      - {put: {entries/nova.md: "# Nova\n\nStatus: accepted\n"}, add: {entries/comet.md: "\nStatus: superseded by [[nova]]\n"}, expect: []}
    a circle is one finding:
      - put: {entries/a.md: "# A\n\nSupersedes: [[b]]\n", entries/b.md: "# B\n\nSupersedes: [[c]]\n", entries/c.md: "# C\n\nSupersedes: [[a]]\n"}
        expect: [error entry-supersedes]
    an addendum that closes a circle is an error:
      - {put: {entries/a.md: "# A\n\nSupersedes: [[comet]]\n"}, commit: true}
      - {add: {entries/comet.md: "\nSupersedes: [[a]]\n"}, expect: [error entry-supersedes entries/comet.md]}

- clause: "7.31"
  title: knowledge-audience
  cases:
    an audience that is misspelt:
      - {put: {places/dome.md: "# Dome\n\nKnown to: Noor, Pavle\n"}, expect: ["warning knowledge-audience places/dome.md:3"]}
    an audience that is empty:
      - {put: {places/dome.md: "# Dome\n\nKnown to: everyone\n\n## Loft\n\nKnown to:\n\nBats.\n"}, expect: ["warning knowledge-audience places/dome.md:7"]}
    a misspelt name among those who are kept out:
      - {put: {places/dome.md: "# Dome\n\nKnown to: everyone\nNot known to: Nor\n"}, expect: [warning knowledge-audience places/dome.md]}
    people, everyone, nobody and the author are audiences:
      - put: {places/dome.md: "# Dome\n\nKnown to: everyone except [[noor]]\n\n## Loft\n\nKnown to: nobody\n\n## Pit\n\nKnown to: GM\n"}
        expect: []
    prose names no audience:
      - {put: {places/dome.md: "# Dome\n\nKnown to: Noor\n\nIt was known to leak.\n"}, expect: []}
    a later line replaces the audience of an entry:
      - {put: {entries/memo.md: "# Memo\n\nKnown to: Pavle\n\nClouds.\n"}, expect: [warning knowledge-audience entries/memo.md]}
      - {add: {entries/memo.md: "\n## Addendum\n\nKnown to: Pavel\n"}, expect: []}
