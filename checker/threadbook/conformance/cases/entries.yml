# Which entry is in force.

- clause: "7.30"
  title: entry-forked
  cases:
    two successors in force are one finding:
      - {put: {entries/a.md: "# A\n\nSupersedes: [[comet]]\n"}, commit: true, expect: []}
      - {put: {entries/b.md: "# B\n\nStatus: ratified\nSupersedes: [[comet]]\n"}, expect: ["warning entry-forked entries/b.md:4"]}
    a proposal is no fork until it is accepted:
      - {put: {entries/a.md: "# A\n\nSupersedes: [[comet]]\n"}, commit: true}
      - {put: {entries/b.md: "# B\n\nStatus: Proposed (by Noor)\nSupersedes: [[comet]]\n"}, commit: true, expect: []}
      - {add: {entries/b.md: "\n## Addendum\n\nStatus: accepted\n"}, expect: [warning entry-forked entries/b.md]}
    withdrawing or deprecating one ends it:
      - {put: {entries/a.md: "# A\n\nSupersedes: [[comet]]\n"}, commit: true}
      - {put: {entries/b.md: "# B\n\nSupersedes: [[comet]]\n"}, commit: true}
      - {add: {entries/a.md: "\nStatus: withdrawn\n"}, expect: []}
      - {add: {entries/a.md: "\nStatus: deprecated\n"}, expect: []}
    it lasts while one branch is revised, and ends when both are joined:
      - {put: {entries/a.md: "# A\n\nSupersedes: [[comet]]\n"}, commit: true}
      - {put: {entries/b.md: "# B\n\nSupersedes: [[comet]]\n"}, commit: true}
      - {put: {entries/c.md: "# C\n\nSupersedes: [[b]]\n"}, commit: true, expect: [warning entry-forked entries/c.md]}
      - {put: {entries/d.md: "# D\n\nSupersedes: [[a]], [[c]]\n"}, expect: []}
    a kind can have its own words for what is not in force:
      - put:
          threadbook.yml: "kinds: {entry: {not_in_force: {rejected: [abgelehnt]}}}\n"
          entries/a.md: "# A\n\nSupersedes: [[comet]]\n"
          entries/b.md: "# B\n\nStatus: Abgelehnt\nSupersedes: [[comet]]\n"
        expect: []
