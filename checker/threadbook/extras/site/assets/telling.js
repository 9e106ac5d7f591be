// The panel beside the grid, which shows who told one fact to whom.

const MAX_NAMES = 60;

function factPanel(fact, person, position) {
  const changeOf = (who) => changeAt(fact, who, position);
  const nameOf = (who) => (typeof who === "number" ? people[who].name : who);
  const link = (who) => recordLink(people[who].path, people[who].name);
  const having = (bit) => [...fact.cells.keys()].filter((who) => changeOf(who)[1] & bit);
  const knowers = having(1).sort((one, other) => changeOf(one)[0] - changeOf(other)[0]);
  const placed = new Set();

  // Each person is listed under their teller. Those who told each other in a cycle become extra roots.
  function branch(who, isRoot) {
    if (placed.has(who) || placed.size >= MAX_NAMES) return null;
    placed.add(who);
    const [since, , teller] = changeOf(who);
    const from = isRoot && teller != null ? `from ${nameOf(teller)}, ` : "";
    const told = knowers.filter((knower) => changeOf(knower)[2] === who).map((knower) => branch(knower, false)).filter(Boolean);
    const label = [!isRoot && el("span.quiet", {}, "told "), link(who), el("small", {}, from + positionName(since))];
    return el("li", {}, el("div", {}, label), told.length > 0 && el("ul", {}, told));
  }
  const roots = knowers.filter((who) => !knowers.includes(changeOf(who)[2]));
  const tree = [...roots, ...knowers].map((who) => branch(who, true));

  const [since, state, teller, source] = changeOf(person);
  const next = fact.cells.get(person)?.find((change) => change[0] > position && change[1] === 1);
  const says = [" has nothing recorded.", " knows.", " doesn’t know.", " is listed as knowing and not knowing."];
  const detail = [
    state & 1 && (teller == null ? `Since ${positionName(since)}.` : `Told by ${nameOf(teller)} (${positionName(since)}).`),
    !(state & 1) && next && `Learns knower later (${positionName(next[0])}).`,
  ];
  const unaware = having(2);
  const rest = (total, shown) => total > shown && el("p.quiet", {}, `and ${formatNumber(total - shown)} more`);
  return [
    el("h3", { dir: "auto" }, fact.text),
    el(
      "div.verdict",
      { id: "verdict" },
      mark(state),
      el("p", {}, el("strong", {}, link(person)), says[state], " ", detail, source && el("small", {}, `In the record: ${source}`)),
    ),
    knowers.length > 0 && [el("h4", {}, "Who told whom"), el("ul.tree", {}, tree), rest(knowers.length, placed.size)],
    unaware.length > 0 && [
      el("h4", {}, "In the dark"),
      el("p.names", {}, unaware.slice(0, MAX_NAMES).map(link)),
      rest(unaware.length, MAX_NAMES),
    ],
  ];
}
