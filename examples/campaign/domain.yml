# A tabletop campaign, for a table that writes its notes in English and German.
# Keep quest.json beside this file.
format: 1
extends: general
description: A tabletop campaign, with heroes, quests, recaps and rulings

kinds:
  state:
    limits: {bytes: 3072}
    aliases:
      active threads: [Active Quests, Offene Aufträge]
  person:
    description: someone whom the game master plays
    aliases:
      role: [Rolle]
      knows: [Weiß]
      doesn't know: [Weiß nicht, Does Not Know]
      last interaction: [Letzte Begegnung]
  place:
    description: a town, a road or a dungeon
  thread:
    description: what a faction does while the heroes look away
  entry:
    description: a handout, as the players got it
  hero:
    like: person
    description: a player's character
    glob: people/heroes/**
    sections: {required: [Player], expected: [Inventory]}
    aliases:
      player: [Played By, Gespielt von]
      inventory: [Gear, Ausrüstung]
    limits: {bytes: 4096}
    new: people/heroes/$slug.md
    skeleton: |
      # $title

      ## Player

      ## Inventory

      ## Knows

      ## Doesn't Know

      ## Last Interaction
  quest:
    like: thread
    description: a task that the heroes were offered
    glob: threads/quests/**
    schema: ./quest.json
    aliases:
      status: [Stand]
      given by: [Patron, Auftraggeber]
      reward: [Belohnung]
      outcome: [Ausgang]
    statuses:
      active: [offered, accepted, angeboten, angenommen]
      paused: [shelved, vertagt]
      closed: [completed, done, failed, declined, erledigt, gescheitert, abgelehnt]
    new: threads/quests/$slug.md
    skeleton: |
      # $title

      Status: offered
      Given by: unknown

      ## Reward

      ## Timeline

      - $date: offered

      ## Outcome

      ## Entries
  recap:
    like: entry
    description: what happened on one evening
    glob: entries/recaps/**
    schema: titled.json
    sections: {required: [What Happened], expected: [Loot]}
    aliases:
      what happened: [Was geschah]
      loot: [Beute]
    limits: {tokens: 1500}
    new: entries/recaps/$date-$slug.md
    skeleton: |
      # $title

      Date: $date

      ## What Happened

      ## Loot
  house-rules:
    description: where this table departs from the rulebook
    glob: house-rules.md
    category: static
    schema: text.json
    limits: {tokens: 1000}
    new: house-rules.md
    skeleton: |
      # House rules

      One ruling a line, with the evening on which it was made.

context:
  budget: 10000
  load:
    - {kind: state}
    - {kind: rules}
    - {kind: identity}
    - {kind: log, last: 3}
    - {kind: recap, last: 1, tokens: 1500}
    - {kind: house-rules, tokens: 1000}
    - {kind: thread, status: active}
    - {kind: hero}
    - {kind: person}
    - {kind: place}

owners:
  chronicler: [entries/recaps/, raw/]
  cartographer: [places/]

rules:
  thread-stale: {severity: warning, sessions: 4}

guide:
  role: >-
    You are the game master's assistant. You prepare evenings, play the minor parts, and remember
    what each hero has found out.
  voice: At the table, two or three sentences and then a question. In preparation, lists.
  standards:
    - Prepare situations, and leave the outcome to the players.
  constitution:
    - Never decide what a hero says, does or rolls.
    - Never put a fact under a hero's Doesn't Know into a recap or a handout.
  session:
    - Read the last recap aloud, and ask what the players remember differently.
    - Before you play someone, read their file. They know only what is under Knows.
  extraction:
    - Each evening gets a recap of what the heroes saw. What they missed goes in a thread.
    - A ruling that should apply next time goes in `house-rules.md`.
  save:
    - Update each hero's Inventory. A quest that is completed or failed needs an Outcome.
  opening: Ask for the rulebook, the heroes and their players, and the first quest.
  metrics: ["Evenings played: 0"]
  folders:
    people/heroes: Knows is what the hero has learned in the game, whatever the player has overheard.
  example: null
