- clause: "6.1"
  title: Which commits are checked
  cases:
    the commit that creates the book is exempt:
      - {start: repository, put: {src/a.py: "pass\n"}, commit: true, tag: code}
      - {seed: ., stage: true, check: --staged, message: "wip\n", expect: []}
      - {commit: wip, check: --base code --strict, expect: []}
    creating the book a second time is not exempt:
      - {drop: [state.md, rules.md], commit: true}
      - {git: [checkout start -- state.md rules.md], put: {entries/nova.md: "# Nova\n\nBright.\n"}, commit: true, check: --base start, expect: [error commit-mixed entries/nova.md]}
    a merge is exempt:
      - {git: [switch -c side], put: {entries/nova.md: "# Nova\n\nBright.\n"}, commit: true}
      - {add: {state.md: "\nA nova.\n"}, commit: true}
      - {git: [switch main, merge --no-ff -m wip side], check: --base start, expect: []}
    a commit that touches no file of the book is exempt:
      - {put: {src/a.py: "pass\n"}, commit: wip, check: --base start, expect: []}
    a template update may mix but needs a subject:
      - put: {.copier-answers.yml: "_commit: v2\n", entries/nova.md: "# Nova\n\nBright.\n"}
        add: {state.md: "\nA nova.\n", rules.md: "- Be kind.\n"}
        commit: "update\n\nA newer template."
        check: --base start
        expect: [error commit-subject]
    an import may mix:
      - put: {entries/nova.md: "# Nova\n\nBright.\n", entries/moon.md: "# Moon\n\nFull.\n"}
        add: {state.md: "\nA nova.\n"}
        commit: "Import the old logbook\n\nIt was on paper.\n\nImported-From: logbook/"
        check: --base start
        expect: []
    errors are warnings in an audit of the whole history:
      - {add: {state.md: "\nClouds.\n"}, commit: "wip\n\nNo time.", expect: [warning commit-subject @HEAD]}
      - {check: --base start, expect: [error commit-subject @HEAD], ids: same}
    with a trunk a branch's commits can still be fixed:
      - {put: {threadbook.yml: "history: {trunk: main}\n"}, commit: true}
      - {git: [switch -c side], add: {state.md: "\nClouds.\n"}, commit: "wip\n\nNo time.", check: --base main, expect: [error commit-subject @HEAD]}
    a mixed commit that is staged on the trunk can still be fixed:
      - {put: {threadbook.yml: "history: {trunk: main}\n", .gitattributes: "session-log.md merge=union\n"}, commit: true}
      - {add: {entries/comet.md: "Fading.\n", state.md: "\nA comet.\n"}, stage: true, check: --staged, expect: [error commit-mixed entries/comet.md]}

- clause: "6.2"
  title: Messages
  cases:
    comment lines and a verbose diff are not in the message:
      - add: {state.md: "\nClouds.\n"}
        stage: true
        check: --staged
        message: "\nwip\n\n# Please enter the message\n# ------------------------ >8 ------------------------\n-token ${secret:github}\n"
        expect: [error commit-subject, warning commit-reason]
    another comment character:
      - {git: ["config core.commentChar ;"], add: {state.md: "\nClouds.\n"}, stage: true}
      - {check: --staged, message: "#12 Recoat the mirror\n\n; a comment\n", expect: [warning commit-reason]}
    a message with a byte order mark and CRLF:
      - {add: {state.md: "\nClouds.\n"}, stage: true, check: --staged, message: "\uFEFFupdate\r\n\r\nIt rained.\r\n", expect: [error commit-subject]}
    with no message its rules are not checked:
      - {add: {state.md: "\nClouds.\n"}, stage: true, check: --staged, expect: []}
    a comment character that git chooses:
      - {git: [config core.commentChar auto], add: {places/dome.md: "White.\n"}, stage: true, check: --staged, message: "#12 Paint the dome\n\n; Please enter a message\n", expect: [warning commit-reason]}
      - {check: --staged, message: "#12 Paint the dome because it rusts\n\n; Please enter a message\n", expect: []}
      - {check: --staged, message: "Paint the dome\n\nIt was rusting.\n", expect: []}
      - {check: --staged, message: "Paint the dome\n\nIt was rusting.\n# Or not\n", expect: []}
    with cleanup set to verbatim a comment line is kept:
      - {git: [config commit.cleanup verbatim], add: {places/dome.md: "White.\n"}, stage: true, check: --staged, message: "Paint the dome\n\n# It was rusting\n", expect: []}

- clause: "7.16"
  title: commit-mixed
  cases:
    a new entry with the state:
      - {put: {entries/nova.md: "# Nova\n\nBright.\n"}, add: {state.md: "\nA nova.\n"}, stage: true, check: --staged, expect: [error commit-mixed entries/nova.md]}
    a grown entry with a person:
      - {add: {entries/comet.md: "Fading.\n", people/noor.md: "\n## Role\n\nObserver\n"}, commit: true, check: --base start, expect: [error commit-mixed entries/comet.md @HEAD]}
    three new entries are one finding:
      - {put: {entries/a.md: "A\n", entries/b.md: "B\n", entries/c.md: "C\n"}, commit: true, check: --base start, expect: [error commit-mixed]}
    sources, attachments, the draft and the log may come along:
      - {put: {drafts/nova.md: "# Nova\n\nBright.\n"}, commit: true}
      - move: {drafts/nova.md: entries/nova.md}
        put: {raw/nova.md: "notes\n", entries/nova.png: "${hex:895000}"}
        add: {session-log.md: "Wrote it up.\n"}
        commit: true
        check: --base start
        expect: []
    a renamed entry may come with the state:
      - {move: {entries/comet.md: entries/visitor.md}, add: {state.md: "\nRenamed.\n"}, commit: true, check: --base start, expect: []}
    new line ends are no growth:
      - {recode: {entries/comet.md: [crlf], state.md: [crlf]}, commit: true, check: --base start, expect: []}
    a restored entry may come with the state:
      - {drop: [entries/comet.md], commit: true}
      - {git: [checkout start -- entries], add: {state.md: "\nIt is back.\n"}, commit: true, check: --base start, expect: [warning history-restored]}
    a renamed and redacted entry may come with the state:
      - move: {entries/comet.md: entries/visitor.md}
        swap: {entries/visitor.md: [west, "[REDACTED:place]"]}
        add: {state.md: "\nRenamed.\n"}
        commit: "Hide the site\n\nIt is private.\n\nRedacts: entries/visitor.md"
        check: --base start
        expect: [warning history-redacted]
    a new entry with a deleted thread:
      - {put: {threads/roof.md: "# Roof\n\nStatus: done\n"}, commit: true}
      - {put: {entries/nova.md: "# Nova\n\nBright.\n"}, drop: [threads/roof.md], commit: true, check: --base start, expect: [error commit-mixed entries/nova.md]}
    a new entry with code:
      - {put: {entries/nova.md: "# Nova\n\nBright.\n", src/a.py: "pass\n"}, commit: true, check: --base start, expect: []}
    uncommitted changes are no commit yet:
      - {put: {entries/nova.md: "# Nova\n\nBright.\n"}, add: {state.md: "\nA nova.\n"}, expect: []}

- clause: "7.17"
  title: commit-static
  cases:
    the rules change with the state:
      - {add: {rules.md: "- Be kind.\n", state.md: "\nClouds.\n"}, commit: true, expect: [warning commit-static rules.md @HEAD]}
    the config changes with the log:
      - {put: {threadbook.yml: "format: 1\n"}, add: {session-log.md: "More.\n"}, stage: true, check: --staged, expect: [warning commit-static threadbook.yml]}
    static files change together and with code:
      - {add: {rules.md: "- Be kind.\n", places/dome.md: "White.\n"}, put: {src/a.py: "pass\n"}, commit: true, expect: []}
    a waiver may share the commit of what it waives:
      - {pad: {state.md: 3000}, expect: [error size-bytes]}
      - {put: {.threadbook/waivers.yml: "- {id: '${id:size-bytes}', reason: for now}\n"}, commit: true, expect: []}
    an import and a template update are exempt:
      - {add: {rules.md: "- Be kind.\n", state.md: "\nClouds.\n"}, commit: "Import the logbook\n\nIt was on paper.\n\nImported-From: logbook/"}
      - {add: {rules.md: "- Be brief.\n", state.md: "\nRain.\n"}, put: {.copier-answers.yml: "_commit: v2\n"}, commit: true, expect: []}

- clause: "7.18"
  title: commit-subject
  cases:
    subjects that say nothing:
      - {add: {state.md: "\nClouds.\n"}, stage: true, check: --staged, message: "WIP!\n\nIt rained.", expect: [error commit-subject]}
      - {check: --staged, message: "Update state.md\n\nIt rained.", expect: [error commit-subject]}
      - {check: --staged, message: "chore(book): minor updates\n\nIt rained.", expect: [error commit-subject]}
      - {check: --staged, message: "...\n\nIt rained.", expect: [error commit-subject]}
    a short subject that names a change:
      - {add: {state.md: "\nClouds.\n"}, stage: true, check: --staged, message: "Fix typo\n\nIt was wrong.", expect: []}
      - {check: --staged, message: "docs: fixed a typo in state.md\n\nIt was wrong.", expect: []}
      - {check: --staged, message: "Spelling: state.md\n\nIt was wrong.", expect: []}
      - {check: --staged, message: "Fix the upload\n\nIt was wrong.", expect: []}
      - {check: --staged, message: "Remove temp files\n\nThey were old.", expect: []}
      - {check: --staged, message: "fix\n\nIt was wrong.", expect: [error commit-subject]}
      - {check: --staged, message: "Quick upload\n\nIt was late.", expect: [error commit-subject]}
    a file name with spaces says nothing:
      - {put: {places/tool shed.md: "Damp.\n"}, commit: "Create tool shed.md\n\nIt is new.", check: --base start, expect: [error commit-subject @HEAD]}
    a date says nothing:
      - {add: {state.md: "\nClouds.\n"}, commit: "update 2026-01-05T21:40:00Z\n\nIt rained.", check: --base start, expect: [error commit-subject]}
    an empty message that git was made to take:
      - {add: {state.md: "\nClouds.\n"}, stage: true}
      - {git: [commit --allow-empty-message --message=], check: --base start, expect: [error commit-subject]}
    Conventional Commits and other languages are fine:
      - {add: {state.md: "\nClouds.\n"}, commit: "docs(state)!: close the dome\n\nIt rained."}
      - {add: {state.md: "\nRain.\n"}, commit: "ドームを閉めた\n\n雨のため。"}
      - {add: {state.md: "\nHail.\n"}, commit: "Купол закрыт\n\nШёл град.", check: --base start, expect: []}
    a subject that is also the name of a file:
      - {put: {raw/a: "1\n"}, commit: "Update a\n\nIt rained.", check: --base start, expect: [error commit-subject]}
      - {git: [tag second], put: {raw/t: "1\n"}, commit: "Add tint\n\nIt rained.", check: --base second, expect: []}
    a number says nothing:
      - {add: {places/dome.md: "White.\n"}, commit: "Update 12\n\nIt was rusting.", check: --base start, expect: [error commit-subject]}

- clause: "7.19"
  title: commit-reason
  cases:
    a subject alone:
      - {add: {state.md: "\nClouds.\n"}, commit: Close the dome, expect: [warning commit-reason @HEAD]}
    trailers are no reason:
      - {add: {state.md: "\nClouds.\n"}, commit: "Close the dome\n\nSigned-off-by: Sample Writer <writer@example.org>\nSession: 2", expect: [warning commit-reason]}
    a body, a Why trailer or a because:
      - {add: {state.md: "\nClouds.\n"}, commit: "Close the dome\n\nRain."}
      - {add: {state.md: "\nRain.\n"}, commit: "Cover the mirror\n\nWhy: dust"}
      - {add: {state.md: "\nHail.\n"}, commit: Park the mount because of hail, expect: []}
    a sentence after a colon is a reason and two words are a trailer:
      - {add: {places/dome.md: "White.\n"}, stage: true, check: --staged, message: "Paint the dome\n\nNote: it was rusting\n", expect: []}
      - {check: --staged, message: "Paint the dome\n\nShift: late watch\n", expect: [warning commit-reason]}

- clause: "7.20"
  title: commit-pending
  cases:
    several uncommitted files are one finding:
      - {add: {state.md: "\nClouds.\n"}, put: {raw/a.txt: "a\n"}, drop: [identity.md], expect: [warning commit-pending]}
      - {commit: true, expect: []}
    a staged change is pending but not under --staged:
      - {add: {state.md: "\nClouds.\n"}, stage: true, expect: [warning commit-pending state.md]}
      - {check: --staged, expect: []}
    changes outside the book are not pending:
      - {put: {src/a.py: "pass\n"}, expect: []}
    a file that was only saved again is not pending:
      - {swap: {state.md: [shut, shut]}, expect: []}

- clause: "7.21"
  title: commit-scope
  cases:
    an agent writes outside its paths:
      - {put: {threadbook.yml: "owners: {scribe: [people/]}\n"}, commit: true, tag: base}
      - {add: {state.md: "\nClouds.\n"}, commit: "Close the dome\n\nRain.\n\nAgent: Scribe", check: --base base, expect: [error commit-scope state.md @HEAD]}
    an agent writes its own paths and the log:
      - {put: {threadbook.yml: "owners: {scribe: [people/]}\n"}, commit: true, tag: base}
      - {add: {people/noor.md: "\n## Role\n\nObserver\n", session-log.md: "More.\n"}, commit: "Note a role\n\nShe said so.\n\nAgent: scribe", check: --base base, expect: []}
    with no trailer the author is the agent:
      - {put: {threadbook.yml: "owners: {scribe: [people/]}\n"}, commit: true, tag: base}
      - {drop: [places/dome.md], commit: true, author: scribe <bot@example.org>, check: --base base, expect: [error commit-scope places/dome.md]}
    whoever is not listed may write anywhere:
      - {put: {threadbook.yml: "owners: {scribe: [people/]}\n"}, commit: true, tag: base}
      - {add: {state.md: "\nClouds.\n"}, commit: "Close the dome\n\nRain.\n\nAgent: planner", check: --base base, expect: []}
    a folder does not cover one whose name begins alike:
      - {put: {threadbook.yml: "owners: {scribe: [raw/a]}\n"}, commit: true, tag: base}
      - {put: {raw/a/1.txt: "1\n", raw/ab/1.txt: "1\n"}, commit: "Keep the frames\n\nFor later.\n\nAgent: scribe", check: --base base, expect: [error commit-scope raw/ab/1.txt]}
    an agent cannot widen its own paths:
      - {put: {threadbook.yml: "owners: {scribe: [people/]}\n"}, commit: true}
      - put: {threadbook.yml: "owners: {scribe: ['**']}\n"}
        stage: true
        check: --staged
        message: "Let the scribe roam\n\nIt asked.\n\nAgent: scribe\n"
        expect: [error commit-scope threadbook.yml, warning policy-loosened]
    an import is not exempt:
      - {put: {threadbook.yml: "owners: {scribe: [people/]}\n"}, commit: true, tag: base}
      - {put: {raw/a.txt: "a\n"}, commit: "Import the logbook\n\nOld.\n\nImported-From: x\nAgent: scribe", check: --base base, expect: [error commit-scope raw/a.txt]}

- clause: "7.32"
  title: history-conflict
  cases:
    markers that a merge left in a raw file:
      - {put: {raw/seeing.txt: "Monday 2\n"}, commit: true}
      - {git: [switch -c side], add: {raw/seeing.txt: "Tuesday 3\n"}, commit: true}
      - {git: [switch main], add: {raw/seeing.txt: "Tuesday 4\n"}, commit: true}
      - {conflict: merge side, expect: ["error history-conflict raw/seeing.txt:2"]}
      - {put: {raw/seeing.txt: "Monday 2\nTuesday 4\nTuesday 3\n"}, expect: []}
    a raw file that quotes a conflict at its end:
      - {put: {raw/chat.txt: "x = 1\n"}, commit: true}
      - {add: {raw/chat.txt: "<<<<<<< HEAD\nx = 1\n=======\nx = 2\n>>>>>>> side\n"}, expect: []}
      - {commit: true, check: --base start, expect: []}
