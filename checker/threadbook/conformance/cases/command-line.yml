- clause: "8.1"
  title: A plain check
  cases:
    the working tree is checked and not the index:
      - {pad: {state.md: 3000}, stage: true}
      - {git: [restore --source HEAD state.md], put: {people/uma.md: "# Uma\n## Knows\n"}, expect: [error schema-invalid people/uma.md]}
    branches that HEAD lacks are not checked:
      - {git: [switch -c side], drop: [raw], commit: true}
      - {git: [switch --detach main], expect: [], summary: {commits: 1}}

- clause: "8.2"
  title: The next commit
  cases:
    the index is checked and not the working tree:
      - {swap: {entries/comet.md: [west, east]}, stage: true}
      - {swap: {entries/comet.md: [east, west]}, pad: {state.md: 3000}, check: --staged, expect: [error history-rewritten entries/comet.md]}
    a flaw that HEAD has blocks only if its file is touched:
      - {pad: {state.md: 3000}, commit: true}
      - {add: {places/dome.md: "White.\n"}, stage: true, check: --staged, expect: [warning size-bytes state.md]}
      - {git: [restore -SW places], add: {state.md: "More.\n"}, stage: true, check: --staged, expect: [error size-bytes state.md]}
    a flaw that the commit causes in an untouched file blocks:
      - {put: {threadbook.yml: "kinds: {state: {limits: {bytes: 50}}}\n"}, stage: true, check: --staged, expect: [error size-bytes state.md]}
    an old rewrite does not block the next commit:
      - {swap: {entries/comet.md: [west, east]}, commit: wip}
      - {add: {entries/comet.md: "Fading.\n"}, stage: true, check: --staged, expect: []}
    an unstaged config does not count:
      - {put: {threadbook.yml: "format: 1\n"}, commit: true}
      - {pad: {state.md: 3000}, stage: true}
      - {put: {threadbook.yml: "rules: {size-bytes: off}\n"}, check: --staged, expect: [error size-bytes state.md]}
    a file added with intent-to-add is not in the commit:
      - {put: {people/uma.md: "no title"}}
      - {git: [add --intent-to-add people/uma.md], check: --staged, expect: []}
    what a merge brings is not mixing:
      - {git: [switch -c side], put: {entries/nova.md: "# Nova\n\nBright.\n"}, commit: true}
      - {add: {state.md: "\nA nova.\n"}, commit: true}
      - {git: [switch main, merge --no-ff --no-commit side], check: --staged, message: "Merge branch 'side'\n", expect: []}
    a loosening that a merge brings is shown:
      - {git: [switch -c side], put: {threadbook.yml: "context: {budget: 9000}\n"}, commit: true}
      - {git: [switch main, merge --no-ff --no-commit side], check: --staged, expect: [warning policy-loosened]}
    an unresolved merge has no next commit:
      - {git: [switch -c side], swap: {places/dome.md: [Six, Five]}, commit: true}
      - {git: [switch main], swap: {places/dome.md: [Six, Seven]}, commit: true}
      - {conflict: merge side, check: --staged, refuses: places/dome.md}
    a config that git does not hold yet is the only one there is:
      - {put: {threadbook.yml: "kinds: {place: {sections: {required: [Size]}}}\n"}, add: {places/dome.md: "White.\n"}}
      - {git: [add places], check: --staged, expect: [error schema-invalid places/dome.md]}

- clause: "8.3"
  title: A pull request
  cases:
    only the commits that the base lacks are checked:
      - {swap: {entries/comet.md: [west, east]}, commit: wip}
      - {git: [switch -c side], drop: [raw/night.txt], commit: true, check: --base main, expect: [error history-removed raw/night.txt], summary: {commits: 1}}
    the files are checked whoever broke them:
      - {pad: {state.md: 3000}, commit: true}
      - {check: --base HEAD, expect: [error size-bytes state.md], summary: {commits: 0}}
    a branch may lack what the base gained since:
      - {git: [branch side], put: {entries/nova.md: "# Nova\n\nBright.\n"}, commit: true}
      - {git: [switch side], add: {state.md: "\nClouds.\n"}, commit: true, check: --base main, expect: []}
    a base's own rewrite is not blamed on a branch that merges it:
      - {git: [branch side], swap: {entries/comet.md: [west, east]}, commit: true}
      - {git: [switch side], add: {state.md: "\nClouds.\n"}, commit: true}
      - {git: [merge main], check: --base main, expect: []}
    an unknown base is refused:
      - {check: --base nowhere, refuses: nowhere}

- clause: "8.4"
  title: A push
  cases:
    an amended entry shows only against the old tip:
      - {put: {entries/nova.md: "# Nova\n\nBright.\n"}, commit: true, tag: old}
      - {git: [reset --soft start], swap: {entries/nova.md: [Bright, Faint]}, commit: true, check: --base old, expect: []}
      - {check: --before old, expect: [error history-rewritten entries/nova.md]}
    a dropped commit that held an entry:
      - {put: {entries/nova.md: "# Nova\n\nBright.\n"}, commit: true, tag: old}
      - {git: [reset --hard start], check: --before old, expect: [error history-removed entries/nova.md]}
    a forced push that keeps the text under a new name:
      - {put: {entries/nova.md: "# Nova\n\nBright.\n"}, commit: true, tag: old}
      - {git: [reset --soft start], move: {entries/nova.md: entries/star.md}, commit: true, check: --before old, expect: []}
    a forced push that keeps one of two files with the same text:
      - {put: {raw/a.txt: "rain\n", raw/b.txt: "rain\n"}, commit: true, tag: old}
      - {git: [reset --hard start], put: {raw/c.txt: "rain\n"}, commit: true, check: --before old, expect: [error history-removed]}
    a rebase that puts other text before the branch's:
      - {put: {.gitattributes: "*.txt merge=union\n"}, commit: true}
      - {git: [switch -c side], add: {raw/night.txt: "22:00 flats\n"}, commit: true, tag: old}
      - {git: [switch main], add: {raw/night.txt: "22:05 darks\n"}, commit: true}
      - {git: [rebase main side], check: --before old, expect: []}
    a rebase puts other text before that of a branch that renamed the file:
      - {git: [switch -c side], move: {raw/night.txt: raw/jan.txt}, commit: true}
      - {add: {raw/jan.txt: "22:00 flats\n"}, commit: true, tag: old}
      - {git: [switch main], add: {raw/night.txt: "22:05 darks\n"}, commit: true}
      - {conflict: rebase main side, put: {raw/jan.txt: "21:04 clear\n21:40 comet in the finder\n22:05 darks\n22:00 flats\n"}, stage: true}
      - {git: [commit --reuse-message old, rebase --continue], check: --before old, expect: []}
      - {git: [reset --soft HEAD~], swap: {raw/jan.txt: [flats, dew]}, commit: true, check: --before old, expect: [error history-rewritten raw/jan.txt]}
    a rebase joins two new files of one name:
      - {put: {.gitattributes: "*.txt merge=union\n"}, commit: true}
      - {git: [switch -c side], put: {raw/a.txt: "rain\n"}, commit: true, tag: old}
      - {git: [switch main], put: {raw/a.txt: "hail\n"}, commit: true}
      - {git: [rebase main side], check: --before old, expect: []}
    a forced push may not put a line into a new entry:
      - {put: {entries/nova.md: "# Nova\n\nBright.\n"}, commit: true, tag: old}
      - {git: [reset --soft start], swap: {entries/nova.md: [Bright, "Red.\nBright"]}, commit: true, check: --before old, expect: [error history-rewritten entries/nova.md]}
    a forced push that redacts:
      - {put: {raw/a.txt: "login ${secret:github} ok\n"}, commit: true, tag: old}
      - {git: [reset --hard start], put: {raw/a.txt: "login [REDACTED:github-token] ok\n"}, commit: true, check: --before old, expect: [warning history-redacted raw/a.txt]}
    a forced push that drops an edit brings the text back:
      - {swap: {entries/comet.md: [west, east]}, commit: true, tag: old}
      - {git: [reset --hard start], check: --before old, expect: []}
    a forced push cannot unprotect what it drops:
      - {put: {raw/a.txt: "rain\n"}, commit: true, tag: old}
      - {git: [reset --hard start], put: {threadbook.yml: "kinds: {raw: {category: mutable}}\n"}, commit: true}
      - {check: --before old, expect: [error history-removed raw/a.txt, warning policy-loosened]}
    a history that is replaced by an unrelated one:
      - {git: [checkout --orphan fresh], swap: {entries/comet.md: [west, east]}, commit: true, check: --before start, expect: [error history-rewritten entries/comet.md]}
    an unrelated history cannot hide a loosening:
      - {git: [checkout --orphan fresh], put: {threadbook.yml: "rules: {secret-found: off}\n"}, commit: true, check: --before start, expect: [warning policy-loosened threadbook.yml]}
    with a trunk a branch may drop its own work by a forced push:
      - {put: {threadbook.yml: "history: {trunk: main}\n"}, commit: true}
      - {git: [switch -c side], put: {raw/a.txt: "rain\n"}, commit: true, tag: old}
      - {git: [reset --hard main], put: {raw/b.txt: "hail\n"}, commit: true, check: --before old, expect: []}
    with a trunk a branch may drop all of its work by a forced push:
      - {put: {threadbook.yml: "history: {trunk: main}\n"}, commit: true}
      - {git: [switch -c side], put: {raw/a.txt: "rain\n"}, commit: true, tag: old}
      - {git: [reset --hard main], check: --before old, expect: []}
    a merged branch that catches up with the trunk loses nothing:
      - {put: {threadbook.yml: "history: {trunk: main}\n", .gitattributes: "session-log.md merge=union\n"}, commit: true}
      - {git: [switch -c side], add: {session-log.md: "\n## 2026-01-03 Session 2-aa: east\n"}, commit: true, tag: old}
      - {git: [switch main], add: {session-log.md: "\n## 2026-01-03 Session 2-bb: west\n"}, commit: true}
      - {git: [merge side, switch side, merge main], add: {places/dome.md: "White.\n"}, commit: true, check: --before old, expect: []}
    a merge that makes the old trunk a second parent must keep its text:
      - {put: {threadbook.yml: "history: {trunk: main}\n"}, commit: true, tag: fork}
      - {put: {raw/a.txt: "rain\n"}, commit: true, tag: old}
      - {git: [reset --hard fork], add: {places/dome.md: "White.\n"}, commit: true}
      - {git: [merge -s ours old], check: --before old, expect: [error history-removed raw/a.txt]}
    such a merge may put its own lines first:
      - {put: {threadbook.yml: "history: {trunk: main}\n", .gitattributes: "*.txt merge=union\n"}, commit: true, tag: fork}
      - {add: {raw/night.txt: "22:00 flats\n"}, commit: true, tag: old}
      - {git: [reset --hard fork], add: {raw/night.txt: "22:05 darks\n"}, commit: true}
      - {git: [merge old], check: --before old, expect: []}
    a branch that was merged in part is rebased:
      - {put: {.gitattributes: "*.txt merge=union\n"}, commit: true}
      - {git: [switch -c side], add: {raw/night.txt: "22:00 flats\n"}, commit: true}
      - {git: [switch main], add: {raw/night.txt: "22:05 darks\n"}, commit: true}
      - {git: [merge side, switch side], add: {places/dome.md: "White.\n"}, commit: true, tag: old}
      - {git: [rebase main], check: --before old, expect: []}
    the trunk itself may not be rewound by a forced push:
      - {put: {threadbook.yml: "history: {trunk: main}\n"}, commit: true}
      - {put: {raw/a.txt: "rain\n"}, commit: true, tag: old}
      - {git: [reset --hard HEAD~1], check: --before old, expect: [error history-removed raw/a.txt]}
    an id of zeros is a first push:
      - {drop: [raw/night.txt], commit: true, check: --before 0000000000000000000000000000000000000000, expect: [error history-removed raw/night.txt]}
    an old tip that is not there is refused:
      - {check: --before 1234567890123456789012345678901234567890, refuses: "1234567"}
    a branch with no commit yet that holds all the old text:
      - {git: [checkout --orphan anew], check: --before start, expect: []}

- clause: "8.5"
  title: Exit status
  cases:
    a warning fails only under --strict:
      - {put: {people/uma.md: ""}, commit: true, expect: [warning schema-invalid]}
      - {check: --strict, expect: [warning schema-invalid]}
    an unknown flag is refused:
      - {check: --lenient, refuses: lenient}
    two ranges at once are refused:
      - {check: --staged --base start, refuses: --staged}
    a range needs a repository:
      - {start: folder, seed: ., check: --base main, refuses: git}

- clause: "9.1"
  title: The JSON report
  cases:
    errors and warnings are counted apart:
      - put: {people/uma.md: "", people/ivo.md: "# Ivo\n## Knows\n", people/README.md: "Who is who.\n"}
        commit: true
        expect: [error schema-invalid people/ivo.md, warning schema-invalid people/uma.md]
        summary: {files: 14, commits: 2}

- clause: "9.2"
  title: Ids
  cases:
    an id survives lines that move:
      - {put: {places/hut.md: "${secret:github}\n"}, expect: ["error secret-found places/hut.md:1"]}
      - {put: {places/hut.md: "# Hut\n\n${secret:github}\n"}, expect: ["error secret-found places/hut.md:3"], ids: same}
      - {put: {places/hut.md: "# Hut\n\n${secret:github-2}\n"}, expect: [error secret-found], ids: other}
    the id of a bad item survives items that are put before it:
      - put:
          threadbook.yml: "kinds: {night: {glob: nights/*.md, schema: ./s.json}}\n"
          s.json: '{"properties": {"sections": {"properties": {"seen": {"properties": {"items": {"items": {"pattern": "^M[0-9]+"}}}}}}}}'
          nights/a.md: "# A\n## Seen\n- a bat\n"
        expect: [error schema-invalid]
      - {swap: {nights/a.md: ["- a bat", "- M31\n- a bat"]}, expect: [error schema-invalid], ids: same}
      - {swap: {nights/a.md: [a bat, a moth]}, expect: [error schema-invalid], ids: other}
    an id survives committing and rebasing:
      - {git: [switch -c side], swap: {entries/comet.md: [west, east]}, expect: [error history-rewritten]}
      - {commit: true, expect: [error history-rewritten], ids: same}
      - {git: [switch main], add: {entries/comet.md: "Fading.\n"}, commit: true}
      - {git: [rebase main side], expect: [error history-rewritten entries/comet.md @HEAD], ids: same}
    the same flaw in two files has two ids:
      - {put: {people/uma.md: "# U\n## Knows\n", people/ivo.md: "# U\n## Knows\n"}, expect: [error schema-invalid people/uma.md, error schema-invalid people/ivo.md]}
    a field that is called text has its value in the id:
      - put: {threadbook.yml: "kinds: {place: {schema: ./own.json}}\n", own.json: '{"properties": {"fields": {"properties": {"text": {"enum": ["a"]}}}}}', places/dome.md: "---\ntext: b\n---\n"}
        commit: true
        expect: [error schema-invalid places/dome.md]
      - {put: {places/dome.md: "---\ntext: c\n---\n"}, expect: [error schema-invalid places/dome.md], ids: other}
    the id of a rewrite survives what is appended with it:
      - {swap: {entries/comet.md: [west, east]}, expect: [error history-rewritten]}
      - {add: {entries/comet.md: "Fading.\n"}, expect: [error history-rewritten], ids: same}
      - {swap: {entries/comet.md: [east, north]}, expect: [error history-rewritten], ids: other}
