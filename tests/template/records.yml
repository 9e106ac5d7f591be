# Records as people write them, with all that the checker says of each. No `says` means that it passes.
# Every record schema has a passing and a failing case.

general:
  - {path: places/yard.md, text: "Gravel, with one tap."}
  - {path: places/yard.md, text: "---\ntags: [site]\n---\n", says: ["error: the text of this place is empty"]}
  - {path: people/mira.md, text: "# Mira\n### 🧠 KNOWS:\n### Does not know\n"}
  - {path: people/mira.md, text: "# Mira\n## Knows\n", says: ["error: this person has no \"Doesn't Know\" section"]}
  - {path: threads/frost.md, text: "# Frost\n**Status**: waiting for spring\n"}
  - {path: threads/frost.md, text: "# Frost\nCold.\n", says: ['error: this thread has no "Status"']}

engineering:
  - {path: threads/projects/a.md, text: "# Search\nStatus: planned\n\n**Objective**: find a part by name\n"}
  - {path: threads/projects/a.md, text: "# Search\nStatus: planned\n", says: ['error: this project has no "Goal" section']}
  - {path: threads/incidents/a.md, text: "---\nstatus: open\nsev: 1\n---\n# Outage\n## Symptoms\n## Updates\n"}
  - path: threads/incidents/a.md
    text: "# Outage\nStatus: open\nSeverity:\n## Impact\n"
    says: ['error: the field "Severity" is empty', 'warning: this incident has no "Timeline" section']
  - about: adr-tools has no Rationale
    path: entries/decisions/0002-use-a-queue.md
    text: "# 2. Use a queue\n\nDate: 2021-05-04\n\n## Status\n\nAccepted\n\n## Context\n\nSpikes.\n\n## Decision\n\nA queue.\n\n## Consequences\n\nLag.\n"
    says: ['warning: this decision has no "Rationale" section']
  - about: MADR
    path: entries/decisions/0002-use-a-queue.md
    text: |
      ---
      status: accepted
      date: 2021-05-04
      ---
      # Use a queue
      ## Context and Problem Statement
      Spikes.
      ## Decision Drivers
      * Cost
      ## Considered Options
      * A queue
      ## Decision Outcome
      Chosen option: "A queue", because it is cheap.
      ### Consequences
      * Bad, because of lag
  - about: labels for sections
    path: entries/decisions/a.md
    text: "# Use a queue\n\n**Status**: Accepted\n\n**Context**: Spikes.\n\n**Decision**: A queue.\n\n**Rationale**: Cheap.\n\n**Consequence**: Lag.\n"
  - path: entries/decisions/a.md
    text: "# Use a queue\nStatus: ✅ ACCEPTED\n## Context\nSpikes.\n## Decision\n<!-- later -->\n## Rationale\n## Consequences\n"
    says: ['error: the section "Decision" is empty']
  - about: an addendum accepts it
    path: entries/decisions/a.md
    text: "# Use a queue\nStatus: proposed\n## Context\n## Decision\nA queue.\n## Rationale\n## Consequences\n## Addendum\nStatus: accepted\n"
    says: ['error: the section "Context" is empty']
  - {path: entries/learnings/a.md, text: "# Clocks drift\n## Problem\n## Takeaway\n## Fix\n"}
  - {path: entries/learnings/a.md, text: "# Clocks drift\n## Context\n## Application\n", says: ['error: this learning has no "Lesson" section']}
  - {path: entries/post-mortems/a.md, text: "# Outage\n## 1. Overview\n## 2. Impact\n## 3. Timeline (UTC)\n## 4. Contributing factors\n## 5. Follow-ups\n"}
  - {path: entries/post-mortems/a.md, text: "# Outage\n## Summary\n## Impact\n## Timeline\n## Action Items\n", says: ['error: this post-mortem has no "Root Cause" section']}
  - {path: entries/reports/a.md, text: "# Load test\n## TL;DR\nIt holds.\n"}
  - {path: entries/reports/a.md, text: "## Summary\nIt holds.\n## Method\n", says: ["error: this report has no title"]}

fiction:
  - {path: people/characters/a.md, text: "# Odile\nRole: clock keeper\n## Motivation\n## Knows\n## Doesn’t know\n"}
  - {path: people/characters/a.md, text: "# Odile\n## Wants\n## Knows\n## Doesn't Know\n", says: ['warning: this character has no "Role" section']}
  - {path: threads/storylines/a.md, text: "# The post\nStatus: rising\n## At stake\n"}
  - {path: threads/storylines/a.md, text: "# The post\nStatus: rising\n", says: ['error: this storyline has no "Stakes" section']}
  - {path: threads/mysteries/a.md, text: "# Who?\nStatus: Solved\n## What really happened\nBram.\n## Foreshadowing\n- Flour\n"}
  - {path: threads/mysteries/a.md, text: "# Who?\nStatus: cut\n## Truth\n## Clues\n"}
  - {path: threads/mysteries/a.md, text: "# Who?\nStatus: Paid-off in chapter 9\n## Truth\nBram.\n## Clues\n", says: ['error: the section "Clues" is empty']}
  - {path: entries/chapters/a.md, text: "Chapter One\n===========\n\nShe said: nothing.\n\n* * *\n\nMorning.\n"}

research:
  - {path: threads/hypotheses/a.md, text: "# Heat helps\nStatus: Refuted (twice)\n## Claim\n## Falsified if\n## Results\nNo gain.\n"}
  - {path: threads/hypotheses/a.md, text: "# Heat helps\nStatus: supported\n## Prediction\n## Refuted If\n## Evidence\n", says: ['error: the section "Evidence" is empty']}
  - path: threads/hypotheses/a.md
    text: "# Heat helps\nStatus: proven\n## Prediction\n## Refuted If\n"
    says: ['error: the field "Status" must be `open`, `testing`, `paused`, `supported`, `refuted`, `inconclusive` or `abandoned`, not `proven`']
  - {path: threads/hypotheses/a.md, text: "# Heat helps\nStatus:\n## Prediction\n## Refuted If\n", says: ['error: the field "Status" is empty']}
  - {path: threads/experiments/a.md, text: "# Trays\nStatus: running\n## Aim\n## Protocol\n## Analysis\n"}
  - {path: threads/experiments/a.md, text: "# Trays\nStatus: Complete\n## Hypothesis\n## Method\n## Analysis Plan\n", says: ['error: this experiment has no "Result" section']}
  - {path: entries/findings/a.md, text: "# No gain\n## Conclusion\n## Data\n## Threats to validity\n"}
  - {path: entries/findings/a.md, text: "# No gain\n## Claim\n## Evidence\n", says: ['error: this finding has no "Limitations" section']}
  - {path: sources/a.md, text: "---\ntitle: Seed priming\ndoi: 10.0000/182\n---\nSmall samples.\n"}
  - {path: sources/a.md, text: "# Seed priming\n## Reference\n- A book,\n- in two volumes\n"}
  - {path: sources/a.md, text: "# Seed priming\nSmall samples.\n", says: ['error: this source has no "Citation" and no "Citation" section, and needs one']}

project-management:
  - {path: people/stakeholders/a.md, text: "# Helen\n## Priorities\n## Cadence\n## Knows\n## Doesn't Know\n"}
  - {path: people/stakeholders/a.md, text: "# Helen\n## Updates\n## Knows\n## Doesn't Know\n", says: ['error: this stakeholder has no "Cares About" section']}
  - {path: threads/workstreams/a.md, text: "# Network\n- Status: at risk\n- Lead: Marek\n- Deadline: end of Q2\n## Acceptance criteria\n"}
  - {path: threads/workstreams/a.md, text: "# Network\nStatus: planned\nDue: May\n## Done When\n", says: ['error: this workstream has no "Owner"']}
  - {path: threads/blockers/a.md, text: "---\nstatus: open\nassignee: [Marek, Helen]\n---\n# No line\n## Affects\n## To unblock\n"}
  - {path: threads/blockers/a.md, text: "# No line\nStatus: open\nOwner: Marek\n## Blocks\n", says: ['error: this blocker has no "Next Step" section']}
  - {path: entries/status-reports/a.md, text: "# Week 9\nRAG: 🟢\n## Highlights\n## Risks & Issues\n## Next week\n"}
  - {path: entries/status-reports/a.md, text: "# Week 9\nStatus: **Amber**, recovering\n## Progress\n## Risks\n## Next\n"}
  - {path: entries/status-reports/a.md, text: "# Week 9\nHealth: RED\n## Decisions Needed\n## Progress\n## Risks\n## Next\n", says: ['error: the section "Decisions Needed" is empty']}
  - path: entries/status-reports/a.md
    text: "# Week 9\nHealth: reduced\n## Progress\n## Risks\n## Next\n"
    says: ['error: the field "Health" must be `green`, `amber`, `red` or `unrated`, not `reduced`']
  - {path: risks/a.md, text: "---\nstatus: open\nowner: Marek\nprobability: 0.3\nseverity: 4\n---\n# Rain\n## Trigger\n## Mitigation\n"}
  - {path: risks/a.md, text: "# Rain\nStatus: open\nOwner: Marek\nLikelihood: low\n## Impact\n- A week\n- The roof\n## Trigger\n## Response\n"}
  - {path: risks/a.md, text: "# Rain\nStatus: open\nOwner: Marek\nImpact: low\n## Trigger\n## Response\n", says: ['error: this risk has no "Likelihood"']}

education:
  - {path: people/students/a.md, text: "# Noor\n## Can do\n## Not yet\n## Common errors\n"}
  - {path: people/students/a.md, text: "# Noor\n## Misconceptions\n## Knows\n", says: ["error: this student has no \"Doesn't Know\" section"]}
  - {path: people/figures/a.md, text: "# A ferryman of 1348\n## Knew\n## Could not know\n## Works cited\n"}
  - {path: threads/topics/a.md, text: "# Fractions\nStatus: practising\n## Builds on\n## Big ideas\n"}
  - {path: threads/topics/a.md, text: "# Fractions\nStatus: learning\n## Prerequisites\n", says: ['error: this topic has no "Key Ideas" section']}
  - {path: threads/lessons/a.md, text: "# Halves\nStatus: taught\n## Aims\n## Exit ticket\n## Reflection\nToo fast.\n"}
  - {path: threads/lessons/a.md, text: "# Halves\nStatus: Taught\n## Objectives\n## Check\n## How It Went\n", says: ['error: the section "How It Went" is empty']}
  - {path: entries/assignments/a.md, text: "# Pizza\n## Instructions\n## Rubric\n"}
  - {path: entries/assignments/a.md, text: "# Pizza\n## Task\n", says: ['error: this assignment has no "Criteria" section']}
  - {path: entries/essays/a.md, text: "# Pizza\nBy: Noor\n\nMore people is less pizza.\n"}
  - {path: entries/essays/a.md, text: "# Pizza\nMore people is less pizza.\n", says: ['error: this essay has no "Author"']}
