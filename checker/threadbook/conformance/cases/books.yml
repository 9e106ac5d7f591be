- clause: "1.1"
  title: Finding the book
  cases:
    the common book is sound:
      - {check: --strict, expect: [], summary: {files: 11, commits: 1}}
    a check from a folder inside the book:
      - {put: {people/uma.md: "# Uma\n## Knows\n"}, in: threads, expect: [error schema-invalid people/uma.md]}
    a folder with no book is refused:
      - {start: repository, put: {README.md: "A telescope driver.\n"}, commit: true, refuses: book}
    a bootstrap alone is no book:
      - {start: repository, put: {CLAUDE.md: "Use tabs.\n"}, commit: true, refuses: book}
    a config alone is a book:
      - start: repository
        put: {threadbook.yml: "format: 1\n"}
        commit: true
        expect: [error layout-missing AGENTS.md, error layout-missing state.md, error layout-missing rules.md]
    a book in a subfolder reports paths from the top:
      - {start: repository, seed: tools/sky notes, commit: true}
      - swap: {tools/sky notes/entries/comet.md: [west, east]}
        commit: true
        in: tools/sky notes
        expect: ["error history-rewritten tools/sky notes/entries/comet.md:3"]
    two books in one repository are checked separately:
      - {start: repository, seed: north, put: {north/threadbook.yml: ""}}
      - {seed: south, put: {south/threadbook.yml: ""}, commit: true}
      - {drop: [south/entries/comet.md], commit: wip, in: north, expect: []}
      - {in: south, expect: [error history-removed south/entries/comet.md, warning commit-subject, warning commit-reason]}
    the nearest config wins over one further up:
      - {seed: annex, put: {threadbook.yml: "", annex/threadbook.yml: "", annex/threads/mirror.md: "# Mirror\n"}, commit: true}
      - {expect: []}
      - {in: annex, expect: [error schema-invalid annex/threads/mirror.md]}
    a linked worktree is checked like any other:
      - {git: [worktree add ../spare -b spare], put: {../spare/raw/night.txt: "cloudy\n"}}
      - {in: ../spare, expect: [error history-rewritten raw/night.txt]}
      - {expect: []}
    a book whose files were all just deleted is still checked:
      - drop: [AGENTS.md, state.md, rules.md]
        expect: [error layout-missing AGENTS.md, error layout-missing state.md, error layout-missing rules.md]

- clause: "1.2"
  title: The files of a book
  cases:
    an absent folder is an empty one:
      - {drop: [people, places], commit: true, expect: []}
    files that git ignores are not in the book:
      - {put: {.gitignore: "scratch/\npeople/tmp-*\n", people/tmp-1.md: "junk", scratch/k.md: "${secret:github}\n"}, expect: []}
    code beside the book is not in it:
      - {put: {src/deploy.py: "KEY = '${secret:github}'\n", src/people/x.md: "no title"}, commit: wip, expect: []}
    records are in book_dir and the bootstrap beside the config:
      - {start: repository, seed: memory, put: {threadbook.yml: "book_dir: memory\n"}}
      - {move: {memory/AGENTS.md: AGENTS.md}, put: {people/stray.md: "no title"}, commit: true, expect: []}
      - {put: {memory/people/uma.md: "# Uma\n## Knows\n"}, expect: [error schema-invalid memory/people/uma.md]}
    names in other scripts and with signs:
      - {put: {"entries/彗星 [1] é.md": "# 彗星\n\n西の空。\n"}, commit: true}
      - {swap: {"entries/彗星 [1] é.md": [西, 東]}, commit: true, expect: ["error history-rewritten entries/彗星 [1] é.md:3"]}
    a repository with SHA-256 ids:
      - {start: folder, git: [init --object-format=sha256], seed: ., commit: true}
      - {swap: {entries/comet.md: [west, east]}, commit: true, expect: [error history-rewritten entries/comet.md @HEAD]}

- clause: "2.1"
  title: The config file
  cases:
    an empty config is the general domain:
      - {put: {threadbook.yml: "# nothing yet\n"}, commit: true, check: --strict, expect: []}
    an unknown key is refused:
      - {put: {threadbook.yml: "kindz: {}\n"}, refuses: kindz}
    an unknown rule is refused:
      - {put: {threadbook.yml: "rules: {size-byte: off}\n"}, refuses: size-byte}
    an unknown severity is refused:
      - {put: {threadbook.yml: "rules: {size-bytes: fatal}\n"}, refuses: threadbook.yml}
    broken YAML is refused:
      - {put: {threadbook.yml: "kinds: {state: [\n"}, refuses: threadbook.yml}
    a later format is refused:
      - {put: {threadbook.yml: "format: 2\n"}, refuses: format}
    a config in UTF-16 with CRLF is read:
      - put: {threadbook.yml: "kinds:\n  state:\n    limits: {bytes: 50}\n"}
        recode: {threadbook.yml: [crlf, bom, utf-16le]}
        expect: [error size-bytes state.md]
    a config past 1 MiB is refused:
      - {put: {threadbook.yml: "description: |\n"}, pad: {threadbook.yml: 1048577}, refuses: threadbook.yml}
    a book_dir above the config is refused:
      - {put: {threadbook.yml: "book_dir: ../elsewhere\n"}, refuses: book_dir}

- clause: "2.2"
  title: Layers
  cases:
    an unknown domain is refused:
      - {put: {threadbook.yml: "extends: astrology\n"}, refuses: astrology}
    the config wins over the file that it extends:
      - put:
          threadbook.yml: "extends: ./sky.yml\nkinds: {state: {limits: {bytes: 1000}}}\n"
          sky.yml: "kinds: {state: {limits: {bytes: 10}}, place: {limits: {bytes: 10}}}\n"
        expect: [error size-bytes places/dome.md]
    a circle of extends is refused:
      - {put: {threadbook.yml: "extends: ./sky.yml\n", sky.yml: "extends: ./threadbook.yml\n"}, refuses: extends}
    maps merge and keep what they do not name:
      - put: {threadbook.yml: "kinds: {person: {limits: {bytes: 900}}}\n", people/uma.md: "# Uma\n## Knows\n## Does Not Know\n", people/ivo.md: "# Ivo\n"}
        expect: [error schema-invalid people/ivo.md, error schema-invalid people/ivo.md]
    a list replaces the list below it:
      - put: {threadbook.yml: "kinds: {person: {aliases: {knows: [Sabe]}}}\n", people/uma.md: "# Uma\n## Knowledge\n## Doesn't Know\n"}
        expect: [error schema-invalid people/uma.md]
    null removes a kind:
      - {put: {threadbook.yml: "kinds: {person: null}\n"}, commit: true}
      - {put: {people/uma.md: "no title"}, expect: []}

- clause: "2.3"
  title: Severities
  cases:
    a rule that is off says nothing:
      - {put: {threadbook.yml: "rules: {size-bytes: off}\n"}, commit: true}
      - {pad: {state.md: 3000}, expect: []}
    an error can be made a warning:
      - {put: {threadbook.yml: "rules: {size-bytes: {severity: warning}}\n"}, commit: true}
      - {pad: {state.md: 3000}, expect: [warning size-bytes state.md]}
    a warning can be made an error:
      - {put: {threadbook.yml: "rules: {commit-pending: error}\n"}, commit: true}
      - {add: {state.md: "\nClouds.\n"}, expect: [error commit-pending]}

- clause: "2.4"
  title: Waivers
  cases:
    a waiver hides its own finding and no other:
      - {swap: {entries/comet.md: [west, east]}, commit: true, expect: [error history-rewritten]}
      - {put: {.threadbook/waivers.yml: "- {id: '${id:history-rewritten}', reason: a slip of the pen}\n"}, commit: true, expect: []}
      - {swap: {entries/comet.md: [3 degrees, 9 degrees]}, commit: true, expect: [error history-rewritten entries/comet.md @HEAD]}
    a waived deletion does not excuse the next one of other text:
      - {drop: [raw/night.txt], commit: true, expect: [error history-removed raw/night.txt]}
      - {put: {.threadbook/waivers.yml: "- {id: '${id:history-removed}', reason: wrong night}\n"}, commit: true, expect: []}
      - {put: {raw/night.txt: "23:10 meteor\n"}, commit: true, expect: []}
      - {drop: [raw/night.txt], commit: true, expect: [error history-removed raw/night.txt @HEAD]}
    a waived key does not excuse another in the same file:
      - {add: {places/dome.md: "${secret:github}\n"}, expect: [error secret-found]}
      - {put: {.threadbook/waivers.yml: "- {id: '${id:secret-found}', reason: a dummy}\n"}, commit: true, expect: []}
      - {add: {places/dome.md: "${secret:github-2}\n"}, expect: ["error secret-found places/dome.md:5"]}
    a waiver with no reason is refused:
      - {put: {.threadbook/waivers.yml: "- {id: abcdef012345}\n"}, refuses: waivers.yml}
    an unstaged waiver does not help the staged commit:
      - {pad: {state.md: 3000}, stage: true, check: --staged, expect: [error size-bytes]}
      - {put: {.threadbook/waivers.yml: "- {id: '${id:size-bytes}', reason: for now}\n"}, check: --staged, expect: [error size-bytes]}

- clause: "3.1"
  title: Kinds and categories
  cases:
    a kind inherits the schema of the kind that it is like:
      - put: {threadbook.yml: "kinds: {guest: {like: person, glob: guests/*.md}}\n", guests/uma.md: "# Uma\n## Knows\n"}
        expect: [error schema-invalid guests/uma.md]
    a new append-only kind is protected:
      - {put: {threadbook.yml: "kinds: {plate: {glob: plates/*.csv, category: append-only}}\n", plates/a.csv: "m31,20\n"}, commit: true}
      - {put: {plates/a.csv: "m31,25\n"}, expect: [error history-rewritten plates/a.csv]}
    mutable and static files may be rewritten and deleted:
      - {put: {places/dome.md: "Rebuilt.\n"}, drop: [people/pavel.md, identity.md], commit: true, expect: []}
    a kind that is like no known kind is refused:
      - {put: {threadbook.yml: "kinds: {guest: {like: visitor, glob: guests/*.md}}\n"}, refuses: visitor}
    a new kind with no glob is refused:
      - {put: {threadbook.yml: "kinds: {guest: {like: person}}\n"}, refuses: glob}
    READMEs and dotfiles have no kind:
      - {put: {entries/README.md: "About.\n", entries/.gitkeep: "x\n", people/readme.md: "About.\n", people/.trash/a.md: "x"}, commit: true}
      - {put: {entries/README.md: "Changed.\n"}, drop: [entries/.gitkeep], commit: true, expect: []}

- clause: "3.2"
  title: Globs
  cases:
    the most specific glob wins:
      - put: {threadbook.yml: "kinds: {roster: {glob: people/all.md}, club: {glob: people/clubs/**}}\n", people/all.md: "x", people/clubs/a.md: "x"}
        commit: true
        expect: []
    one star stays in its folder:
      - put: {threadbook.yml: "kinds: {guest: {like: person, glob: guests/*.md}}\n", guests/old/a.md: "x"}
        expect: []
    two stars cross folders:
      - {put: {people/staff/night/uma.md: "# Uma\n## Knows\n"}, expect: [error schema-invalid people/staff/night/uma.md]}
    letter case does not count:
      - {drop: [state.md, threads], put: {STATE.MD: "# State\n"}, pad: {STATE.MD: 2048}, expect: [error size-bytes STATE.MD]}
