- clause: "7.13"
  title: secret-found
  cases:
    keys of model providers:
      - put: {raw/keys.txt: "${secret:anthropic}\n${secret:openai}\n${secret:google}\n${secret:huggingface}\n"}
        expect: ["error secret-found raw/keys.txt:1", "error secret-found raw/keys.txt:2", "error secret-found raw/keys.txt:3", "error secret-found raw/keys.txt:4"]
    tokens of code hosts and registries:
      - put: {raw/keys.txt: "${secret:github}\n${secret:github-fine}\n${secret:npm}\n"}
        expect: ["error secret-found raw/keys.txt:1", "error secret-found raw/keys.txt:2", "error secret-found raw/keys.txt:3"]
    keys of other services:
      - put: {raw/keys.txt: "${secret:aws}\n${secret:slack}\n${secret:stripe}\n"}
        expect: ["error secret-found raw/keys.txt:1", "error secret-found raw/keys.txt:2", "error secret-found raw/keys.txt:3"]
    a private key block is one finding:
      - {add: {places/dome.md: "${secret:private-key}\n"}, expect: ["error secret-found places/dome.md:4"]}
    a password in prose:
      - {add: {places/dome.md: "The password is ${secret:password} for now.\n"}, expect: ["error secret-found places/dome.md:4"]}
    a password in a URL is no mail address as well:
      - {add: {places/dome.md: "`postgres://sky:${secret:password}@db.skyhut.net/plates`\n"}, expect: ["error secret-found places/dome.md:4"]}
    a password in a table, in a CSV column and under a heading:
      - put:
          raw/a.md: "| Host | Password |\n|---|---|\n| dome | `${secret:password}` |\n"
          raw/b.csv: "user;password\nsky;${secret:password}\n"
          raw/c.md: "### Admin password\n\n- ${secret:password}\n"
          raw/d.md: "| Host | Password |\n|---|---|\n| dome | required |\n"
        expect: ["error secret-found raw/a.md:3", "error secret-found raw/b.csv:2", "error secret-found raw/c.md:3"]
    a password with a slash in a URL:
      - {add: {places/dome.md: "`mysql://sky:q7/${secret:password}@db.skyhut.net/plates`\n"}, expect: ["error secret-found places/dome.md:4"]}
    a key between escaped line ends in a transcript:
      - {put: {raw/chat.jsonl: "{\"text\": \"use this\\n${secret:github}\\nthanks\"}\n"}, expect: ["error secret-found raw/chat.jsonl:1"]}
    a key in UTF-16 and beside bytes that are not text:
      - put: {raw/a.txt: "x\n${secret:github}\n", raw/b.txt: "${hex:ff}\n${secret:npm}\n", raw/c.bin: "${hex:000102} ${secret:stripe} ${hex:00}"}
        recode: {raw/a.txt: [crlf, bom, utf-16le]}
        expect: ["error secret-found raw/a.txt:2", error secret-found raw/b.txt, error secret-found raw/c.bin]
    keys in a README, a dotfile and a drawing:
      - put: {people/README.md: "${secret:github}\n", raw/.env: "T=${secret:npm}\n", entries/map.svg: "<!-- ${secret:stripe} -->\n"}
        expect: [error secret-found people/README.md, error secret-found raw/.env, error secret-found entries/map.svg]
    a committed key is an error and only one:
      - {add: {entries/comet.md: "${secret:github}\n"}, commit: true, expect: [error secret-found entries/comet.md]}
    a pragma excuses its own line only:
      - add: {places/dome.md: "${secret:github} <!-- pragma: allowlist secret -->\n${secret:github-2}\n"}
        expect: ["error secret-found places/dome.md:5"]
    a story about secrets and a commit id are no secrets:
      - add: {places/dome.md: "Her secret: \"I moved the mirror.\" The password was never spoken.\nSee \"${commit:HEAD}\". The key is under the mat.\napi_key = YOUR_API_KEY\n"}
        expect: []
    an ignored file that git tracks is still scanned:
      - {add: {places/dome.md: "${secret:github}\n"}, put: {.gitignore: "places/\n"}, expect: [error secret-found places/dome.md]}

- clause: "7.14"
  title: secret-in-history
  cases:
    a key that was taken out names the commit that brought it:
      - {add: {places/dome.md: "${secret:github}\n"}, commit: true, tag: leak}
      - {add: {places/dome.md: "White.\n"}, commit: true}
      - {put: {places/dome.md: "Rebuilt.\n"}, commit: true, expect: [error secret-in-history places/dome.md @leak]}
    a key in a deleted file of a merged branch:
      - {git: [switch -c side], put: {drafts/a.md: "${secret:npm}\n"}, commit: true, tag: leak}
      - {drop: [drafts], commit: true}
      - {git: [switch main, merge --no-ff side], check: --base start, expect: [error secret-in-history drafts/a.md @leak]}
    a key in a commit message:
      - {add: {state.md: "\nClouds.\n"}, commit: "Connect the camera\n\nIt needs ${secret:github} to upload.", expect: [error secret-in-history @HEAD]}
    a key in the message of the next commit:
      - {add: {state.md: "\nClouds.\n"}, stage: true, check: --staged, message: "Connect the camera\n\nUse ${secret:npm}\n", expect: [error secret-in-history]}
    a message is scanned only if its commit touches the book:
      - {put: {src/a.py: "pass\n"}, commit: "Connect the camera\n\nUse ${secret:npm}", expect: []}
    a key in the message of a merge:
      - {git: [switch -c side], add: {state.md: "\nClouds.\n"}, commit: true}
      - {git: [switch main, merge --no-ff --no-commit side], commit: "Merge the night\n\nUse ${secret:npm}", expect: [error secret-in-history @HEAD]}
    a key before the base is not blamed on the branch:
      - {put: {drafts/a.md: "${secret:npm}\n"}, commit: true}
      - {drop: [drafts], commit: true}
      - {git: [switch -c side], add: {state.md: "\nClouds.\n"}, commit: true, check: --base main, expect: []}
    a key that was never committed is not in history:
      - {put: {drafts/a.md: "${secret:npm}\n"}, stage: true}
      - {drop: [drafts], commit: true, expect: []}
    each file that held a key is named:
      - {put: {drafts/a.md: "${secret:npm}\n"}, commit: true, tag: leak}
      - {move: {drafts/a.md: drafts/b.md}, commit: true}
      - {drop: [drafts], commit: true, expect: [error secret-in-history drafts/a.md @leak, error secret-in-history drafts/b.md]}
    a waiver ends it once the key is revoked:
      - {put: {drafts/a.md: "${secret:npm}\n"}, commit: true}
      - {drop: [drafts], commit: true, expect: [error secret-in-history]}
      - {put: {.threadbook/waivers.yml: "- {id: '${id:secret-in-history}', reason: revoked}\n"}, commit: true, expect: []}
    a key in a long log names the commit that brought it:
      - {add: {session-log.md: "one\n"}, commit: true}
      - {add: {session-log.md: "two\n"}, commit: true}
      - {add: {session-log.md: "used ${secret:npm} today\n"}, commit: true, tag: leak}
      - {add: {session-log.md: "four\n"}, commit: true}
      - {add: {session-log.md: "five\n"}, commit: true}
      - {swap: {session-log.md: ["${secret:npm}", "[REDACTED:npm-token]"]}, expect: [error secret-in-history session-log.md @leak, warning history-redacted]}
    a key in a long log with lone CRs names the commit that brought it:
      - {add: {session-log.md: "one\rtwo\rused ${secret:npm} today\n"}, commit: true, tag: leak}
      - {add: {session-log.md: "four\n"}, commit: true}
      - {add: {session-log.md: "five\n"}, commit: true}
      - {add: {session-log.md: "six\n"}, commit: true}
      - {swap: {session-log.md: ["${secret:npm}", "[REDACTED:npm-token]"]}, expect: [error secret-in-history session-log.md @leak, warning history-redacted]}
    a key in several old versions of a file is one finding:
      - {add: {places/dome.md: "${secret:github}\n"}, commit: true, tag: leak}
      - {add: {places/dome.md: "${secret:npm}\n"}, commit: true, tag: again}
      - {put: {places/dome.md: "# The dome\n"}, commit: true, expect: [error secret-in-history places/dome.md @leak, error secret-in-history places/dome.md @again]}
    a key in an old file outside the book is not reported:
      - {put: {src/a.py: "${secret:github}\n"}, commit: true}
      - {drop: [src/a.py], commit: true, expect: []}
    a key in a message that is being reworded:
      - {check: --staged, message: "Note the camera\n\nIts key is ${secret:github}\n", expect: [error secret-in-history]}
      - {put: {src/a.py: "pass\n"}, stage: true, check: --staged, message: "Note the camera\n\nIts key is ${secret:github}\n", expect: []}
    a false alarm that was waived stays so once it is only in history:
      - {add: {places/dome.md: "${secret:github}\n"}, commit: true, expect: [error secret-found places/dome.md]}
      - {put: {.threadbook/waivers.yml: "- {id: '${id:secret-found}', reason: a sample}\n", places/dome.md: "# The dome\n"}, commit: true, expect: []}
    a key in an old file that was in the book only by an earlier config:
      - {put: {threadbook.yml: "kinds: {clue: {glob: clues/*.txt}}\n", clues/a.txt: "${secret:github}\n"}, commit: true, tag: leak}
      - {drop: [clues, threadbook.yml], commit: true, expect: [error secret-in-history clues/a.txt @leak]}

- clause: "7.33"
  title: secret-copied
  cases:
    a bare copy of a password that another file labels:
      - add: {places/dome.md: "The password is ${secret:password} for now.\n", state.md: "\nTry ${secret:password} first.\n"}
        expect: [error secret-found places/dome.md, error secret-copied state.md]
    a staged check passes over a copy in a file that it leaves alone:
      - add: {places/dome.md: "The password is ${secret:password} for now.\n", identity.md: "\nTry ${secret:password} first.\n"}
        commit: true
      - {add: {threads/mirror.md: "\nPolished.\n"}, stage: true, check: --staged, expect: [warning secret-found places/dome.md]}

- clause: "7.15"
  title: privacy-personal
  cases:
    a mail address outside people/:
      - {add: {places/dome.md: "Keys from noor.haddad@skyhut.net\n"}, expect: ["warning privacy-personal places/dome.md:4"]}
    a phone number outside people/:
      - {add: {raw/night.txt: "call +44 20 7183 4529\n"}, expect: ["warning privacy-personal raw/night.txt:3"]}
    mail and phone belong in a person's file:
      - {add: {people/noor.md: "\n## Contact\n\nnoor.haddad@skyhut.net, +44 20 7183 4529\n"}, expect: []}
    a card and a bank account belong nowhere:
      - add: {people/noor.md: "\n## Pay\n\nCard 4539 1488 0343 6467\nIBAN NL20 INGB 0001 2345 67\n"}
        expect: ["warning privacy-personal people/noor.md:13", "warning privacy-personal people/noor.md:14"]
    a national id in UTF-16:
      - {add: {places/dome.md: "SSN 536-22-8741\n"}, recode: {places/dome.md: [crlf, bom, utf-16le]}, expect: ["warning privacy-personal places/dome.md:4"]}
    numbers that only look personal:
      - {add: {places/dome.md: "Serial 4539 1488 0343 6468, JD 2461045.5, 2026-01-05 21:40, +41 16 09, v1.2.3, git@github.com:sky/hut\n"}, expect: []}
    the config, a README and a picture are not searched:
      - {put: {threadbook.yml: "# Ask uma@observatory.co.uk\n", README.md: "Ask uma@observatory.co.uk\n", raw/a.png: "${hex:8900} uma@observatory.co.uk\n"}, expect: []}

- clause: "9.3"
  title: No secret in the output
  cases:
    a key on a line that another rule is about:
      - put: {threadbook.yml: "kinds: {thread: {schema: ./s.json}}\n", s.json: '{"properties": {"fields": {"properties": {"status": {"enum": ["active"]}}}}}'}
        swap: {threads/mirror.md: [active, "${secret:anthropic}"]}
        commit: true
        expect: [error secret-found threads/mirror.md, error schema-invalid threads/mirror.md]
    a key in the heading of the largest section:
      - {add: {state.md: "\n## Token ${secret:github}\n\n"}, pad: {state.md: 2500}, expect: [error secret-found, error size-bytes]}
    a password that a schema complains of:
      - put: {threadbook.yml: "kinds: {thread: {schema: ./s.json}}\n", s.json: '{"properties": {"fields": {"properties": {"password": {"enum": ["none"]}}}}}'}
        add: {threads/mirror.md: "Password: ${secret:password}\n"}
        commit: true
        expect: [error secret-found threads/mirror.md, error schema-invalid threads/mirror.md]
    a key at the end of a long fact:
      - add: {people/pavel.md: "\n## Knows\n\n- The camera on the east pier uploads its frames with ${secret:github} (from Noor)\n"}
        expect: [error secret-found people/pavel.md, warning knowledge-source people/pavel.md]
    a key in a waiver's reason:
      - {put: {.threadbook/waivers.yml: "- {id: abc, reason: 'revoked ${secret:github}'}\n"}, expect: [error secret-found, warning policy-loosened]}
    a key in a config that is refused:
      - {put: {threadbook.yml: "tokenizer: ${secret:github}\n"}, refuses: threadbook.yml}
      - {put: {threadbook.yml: "extends: ${secret:github}\n"}, refuses: threadbook.yml}
