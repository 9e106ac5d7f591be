# The root of every domain: each other one extends it.
format: 1
description: Any long-running work with people, workstreams and outputs
book_dir: .
tokenizer: o200k_base
transcripts: keep

kinds:
  bootstrap:
    description: what a session loads, and in what order
    glob: [/AGENTS.md, /CLAUDE.md, /GEMINI.md]
    category: static
    limits: {bytes: 1024}
  config:
    description: the book's settings
    glob: [/threadbook.yml, /.threadbook/**]
    category: static
  state:
    description: the index of where things stand
    glob: state.md
    category: mutable
    schema: text.json
    limits: {bytes: 2048}
    aliases:
      active threads: [Open Threads, Current Threads]
  rules:
    description: the constitution and the workflows
    glob: rules.md
    category: static
    schema: text.json
  identity:
    description: who the assistant is here
    glob: identity.md
    category: static
    schema: text.json
  log:
    description: one block for each session, newest last
    glob: [session-log.md, sessions/*.md]
    category: append-only
  person:
    description: someone involved, and what they know
    glob: people/**
    category: mutable
    schema: person.json
    aliases:
      doesn't know: [Does Not Know, Don't Know, Do Not Know, Unaware Of]
      knows: [Know, Knowledge]
    new: people/$slug.md
    skeleton: |
      # $title

      ## Role

      ## Knows

      ## Doesn't Know

      ## Last Interaction
  place:
    description: a location, an environment or a piece of infrastructure
    glob: places/**
    category: static
    schema: text.json
    new: places/$slug.md
    skeleton: |
      # $title
  thread:
    description: a workstream that runs over several sessions
    glob: threads/**
    category: mutable
    schema: thread.json
    aliases:
      unresolved questions: [Open Questions]
    statuses:
      active: [active, open, in progress]
      paused: [paused, on hold, dormant]
      closed: [resolved, closed, done, abandoned]
    new: threads/$slug.md
    skeleton: |
      # $title

      Status: active

      ## Timeline

      - $date: opened

      ## Unresolved Questions

      ## Entries
  draft:
    description: an output that is still being revised
    glob: drafts/**
    category: mutable
    publish: entry
    new: drafts/$slug.md
    skeleton: |
      # $title
  entry:
    description: a finished output
    glob: entries/**
    category: append-only
    schema: text.json
    new: entries/$date-$slug.md
    skeleton: |
      # $title

      Date: $date
  raw:
    description: the source material of entries, as it came
    glob: raw/**
    category: append-only

context:
  budget: 8000
  load:
    - {kind: state}
    - {kind: rules}
    - {kind: identity}
    - {kind: log, last: 3}
    - {kind: entry, last: 1}
    - {kind: thread, status: active}
    - {kind: person}
