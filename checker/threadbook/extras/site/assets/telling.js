// The panel beside the grid: how one fact has travelled.

const MOST_NAMES = 60;

function telling(fact, person, stop) {
  const turnOf = (who) => turnAt(fact, who, stop);
  const nameOf = (who) => (typeof who === "number" ? people[who].name : who);
  const link = (who) => recordLink(people[who].path, people[who].name);
  const having = (bit) => [...fact.cells.keys()].filter((who) => turnOf(who)[1] & bit);
  const knowers = having(1).sort((one, other) => turnOf(one)[0] - turnOf(other)[0]);
  const placed = new Set();

  // Each knower hangs under their teller. Whoever is left over was told in a circle.
  function branch(who, isRoot) {
    if (placed.has(who) || placed.size >= MOST_NAMES) return null;
    placed.add(who);
    const [since, , teller] = turnOf(who);
    const from = isRoot && teller != null ? `from ${nameOf(teller)}, ` : "";
    const told = knowers.filter((it) => turnOf(it)[2] === who).map((it) => branch(it, false)).filter(Boolean);
    const label = [!isRoot && el("span.quiet", {}, "told "), link(who), el("small", {}, from + stopName(since))];
    return el("li", {}, el("div", {}, label), told.length > 0 && el("ul", {}, told));
  }
  const firsts = knowers.filter((who) => !knowers.includes(turnOf(who)[2]));
  const tree = [...firsts, ...knowers].map((who) => branch(who, true));

  const [since, state, teller, source] = turnOf(person);
  const next = fact.cells.get(person)?.find((turn) => turn[0] > stop && turn[1] === 1);
  const says = [" has nothing recorded.", " knows.", " doesn’t know.", " is listed as knowing and not knowing."];
  const detail = [
    state & 1 && (teller == null ? `Since ${stopName(since)}.` : `Told by ${nameOf(teller)} (${stopName(since)}).`),
    !(state & 1) && next && `Learns it later (${stopName(next[0])}).`,
  ];
  const dark = having(2);
  const rest = (total, shown) => total > shown && el("p.quiet", {}, `and ${figure(total - shown)} more`);
  return [
    el("h3", { dir: "auto" }, fact.text),
    el(
      "div.verdict",
      { id: "verdict" },
      mark(state),
      el("p", {}, el("strong", {}, link(person)), says[state], " ", detail, source && el("small", {}, `In the record: ${source}`)),
    ),
    knowers.length > 0 && [el("h4", {}, "Who told whom"), el("ul.tree", {}, tree), rest(knowers.length, placed.size)],
    dark.length > 0 && [
      el("h4", {}, "In the dark"),
      el("p.names", {}, dark.slice(0, MOST_NAMES).map(link)),
      rest(dark.length, MOST_NAMES),
    ],
  ];
}
