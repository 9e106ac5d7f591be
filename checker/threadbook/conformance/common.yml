# What all cases share. docs/reference/conformance.md says how it is used.

# The files of `seed`. A case starts with them committed on `main`, and that commit tagged `start`.
book:
  AGENTS.md: "Load state.md, then rules.md, then the newest session.\n"
  state.md: "# State\n\n## Current Situation\n\nThe dome is shut.\n\n## Active Threads\n\n- [Mirror](threads/mirror.md)\n"
  rules.md: "# Rules\n\n## Constitution\n\n- Log every night.\n"
  identity.md: "# Identity\n\nThe night assistant of a small observatory.\n"
  session-log.md: "# Sessions\n\n## 2026-01-02 Session 1: first light\n\nAligned the mount.\n"
  people/noor.md: "# Noor\n\n## Knows\n\n- The dome leaks\n\n## Doesn't Know\n\n- The grant is late\n"
  people/pavel.md: "# Pavel\n\n## Knows\n\n- The grant is late\n\n## Doesn't Know\n"
  places/dome.md: "# The dome\n\nSix metres across.\n"
  threads/mirror.md: "# Mirror\n\nStatus: active\n"
  entries/comet.md: "# Comet\n\nSeen low in the west.\nTail of 3 degrees.\nMagnitude 6\n"
  raw/night.txt: "21:04 clear\n21:40 comet in the finder\n"

# The message of `commit: true`.
message: "Write up the night's observing\n\nThe next shift relies on it.\n"

# Most cases would trigger these as a side effect. Their warnings count only in their own clause, and in a
# case that expects one.
incidental: [commit-pending, commit-static, session-unlogged]

alphabets:
  mixed: ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789
  letters: ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz
  base32: ABCDEFGHIJKLMNOPQRSTUVWXYZ234567
  digits: "0123456789"

# A recipe is its parts joined. Character I of part P (both from 0) of recipe NAME is the alphabet's at
# the first byte of SHA-256("NAME P I"), modulo the alphabet's length.
secrets:
  github: [ghp, _, {from: mixed, count: 36}]
  github-2: [ghp, _, {from: mixed, count: 36}]
  github-fine: [github_, pat_11, {from: mixed, count: 20}, _, {from: mixed, count: 59}]
  anthropic: [sk-ant, -api03-, {from: mixed, count: 93}, AA]
  openai: [sk-, proj-, {from: mixed, count: 74}, T3Blbk, FJ, {from: mixed, count: 74}]
  google: [AI, zaSy, {from: mixed, count: 33}]
  huggingface: [hf, _, {from: letters, count: 34}]
  npm: [npm, _, {from: mixed, count: 36}]
  aws: [AK, IA, {from: base32, count: 16}]
  slack: [xox, b-, {from: digits, count: 12}, "-", {from: digits, count: 13}, "-", {from: mixed, count: 24}]
  stripe: [sk_, live_, {from: mixed, count: 24}]
  password: [{from: mixed, count: 14}, {from: digits, count: 2}]
  private-key:
    - "-----BEGIN RSA PRIV"
    - "ATE KEY-----\n"
    - {from: mixed, count: 64}
    - "\n"
    - {from: mixed, count: 64}
    - "\n-----END RSA PRIV"
    - ATE KEY-----
