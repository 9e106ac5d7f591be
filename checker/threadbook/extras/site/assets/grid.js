// The "Who knows what" view: a row for each fact, a column for each person, and a slider over the sessions.

const STATES = [
  { name: "unrecorded", sign: "·", words: "not recorded" },
  { name: "knows", sign: "✓", words: "knows" },
  { name: "doesnt", sign: "✕", words: "doesn’t know" },
  { name: "conflict", sign: "!", words: "listed both ways" },
];
const ROWS_AT_ONCE = 200;
const COLUMNS_AT_ONCE = 30;
const { people, facts } = book.grid;
for (const fact of facts) fact.cells = new Map(fact.cells);

// Returns a cell's latest change at or before a position, as [position, state, teller, source].
function changeAt(fact, person, position) {
  return fact.cells.get(person)?.findLast((change) => change[0] <= position) ?? [-1, 0];
}

function mark(state) {
  return el(`span.mark.${STATES[state].name}`, { "aria-hidden": "true" }, STATES[state].sign);
}

function sessionSlider(onmove) {
  const slider = el("input", { type: "range", min: 0, max: book.last, "aria-label": "Session", oninput: moved });
  slider.value = book.last;
  const caption = el("div.caption");
  const stepper = (label, sign, by) =>
    el("button.round", { type: "button", "aria-label": label, onclick: () => (slider.stepUp(by), moved()) }, sign);
  function describe() {
    const position = slider.valueAsNumber;
    const session = book.sessions[position];
    const title = session ? session.title : "Work since the last logged session";
    slider.setAttribute("aria-valuetext", `${positionName(position)}: ${title}`);
    const about = el("span.about", { dir: "auto" }, title);
    refill(caption, el("strong", {}, positionLink(position)), about, el("span.quiet", {}, session?.date));
  }
  function moved() {
    describe();
    onmove(slider.valueAsNumber);
  }
  describe();
  const track = [stepper("Earlier session", "‹", -1), slider, stepper("Later session", "›", 1)];
  return el("div.slider.card", {}, caption, el("div.track", {}, track));
}

views.knowledge = { label: "Who knows what", build: buildGrid };

function buildGrid() {
  if (!facts.length) {
    const advice = "List facts under Knows and Doesn’t Know in a person’s record, or let a command do it.";
    const command = 'threadbook new person "Ada"\nthreadbook tell Ada "The key is under the mat"';
    return [heading("Who knows what", ""), empty("Nobody knows anything yet", advice, command)];
  }
  let position = book.last;
  let [rows, columns, cells] = [[], [], []];
  let [firstRow, firstColumn] = [0, 0];
  let chosen = { fact: facts[0], person: 0 };

  function restart() {
    firstRow = firstColumn = 0;
    draw();
  }
  const factFilter = searchBox("Find a fact", restart);
  const peopleFilter = searchBox("Find people: A, B", restart);
  const tests = {
    all: () => true,
    hidden: (change) => change[1] > 1,
    changed: (change) => change[0] === position,
  };
  const options = [["all", "All facts"], ["hidden", "Kept from someone"], ["changed", "Changed this session"]];
  const which = dropdown("Which facts", options, restart);
  const table = el("table.grid", { role: "grid", "aria-label": "Who knows what", onkeydown: move, onfocusin: choose });
  const nothing = el("p.nothing.quiet", {}, "Nothing matches.");
  const pagers = el("div.pagers");
  const panel = el("aside.telling.card", { "aria-label": "Who told whom" });

  const closePanel = () => panel.parentNode.classList.remove("asked");
  const dismiss = el("button.round.dismiss", { type: "button", "aria-label": "Put this away", onclick: closePanel }, "×");

  function pager(noun, first, size, total, goTo) {
    if (total <= size) return el("span", {}, count(total, ...noun));
    const button = (word, sign, to) => {
      const label = `${word} ${noun[1]}`;
      const onclick = () => {
        if (to >= 0 && to < total) {
          goTo(to);
          draw();
        }
        pagers.querySelector(`[aria-label="${label}"]`).focus();
      };
      return el("button.round", { type: "button", "aria-label": label, onclick }, sign);
    };
    const range = `${formatNumber(first + 1)}–${formatNumber(Math.min(first + size, total))} of ${count(total, ...noun)}`;
    return el("span", {}, button("Previous", "‹", first - size), range, button("Next", "›", first + size));
  }

  // Rebuilds the table for the current filters and page.
  function draw() {
    const words = wordsOf(factFilter.value);
    const names = peopleFilter.value.split(",").map(wordsOf).filter((name) => name.length);
    const named = (person) => !names.length || names.some((name) => includesAll(searchKey(people[person].name), name));
    const everyone = new Set([...people.keys()].filter(named));
    const passes = (fact) =>
      includesAll((fact.searchKey ??= searchKey(fact.text)), words) &&
      [...fact.cells.keys()].some((person) => everyone.has(person) && tests[which.value](changeAt(fact, person, position)));
    const matching = facts.filter(passes);
    if (firstRow >= matching.length) firstRow = 0;
    rows = matching.slice(firstRow, firstRow + ROWS_AT_ONCE);
    columns = [...everyone].slice(firstColumn, firstColumn + COLUMNS_AT_ONCE);
    cells = rows.map(() => columns.map(() => el("td", { tabindex: -1 })));

    const name = (person) => populate(recordLink(people[person].path, people[person].name), { tabindex: -1 }, []);
    const title = (person) => el("th", { scope: "col", style: { width: `${64 / columns.length}%` } }, name(person));
    const head = el("tr", {}, el("th", { scope: "col" }, "Fact"), columns.map(title));
    const line = (fact, row) =>
      el("tr", {}, el("th", { scope: "row" }, el("span", { dir: "auto" }, fact.text)), cells[row]);
    refill(table, el("thead", {}, head), el("tbody", {}, rows.map(line)));
    table.classList.toggle("crowded", columns.length > 9);
    table.hidden = panel.hidden = !rows.length;
    nothing.hidden = !table.hidden;
    refill(
      pagers,
      pager(["fact", "facts"], firstRow, ROWS_AT_ONCE, matching.length, (to) => (firstRow = to)),
      pager(["person", "people"], firstColumn, COLUMNS_AT_ONCE, everyone.size, (to) => (firstColumn = to)),
    );
    if (!rows.length) return;
    if (!rows.includes(chosen.fact)) chosen.fact = rows[0];
    if (!columns.includes(chosen.person)) chosen.person = columns[0];
    paint();
  }

  // Updates the existing cells for the slider's position.
  function paint() {
    rows.forEach((fact, row) => {
      cells[row][0].parentNode.classList.toggle("ahead", fact.since > position);
      columns.forEach((person, column) => {
        const [since, state] = changeAt(fact, person, position);
        const cell = cells[row][column];
        const fresh = since === position && position > 0;
        const label = STATES[state].words + (fresh ? ", changed this session" : "");
        if (cell.ariaLabel === label) return;
        cell.ariaLabel = label;
        cell.classList.toggle("fresh", fresh);
        cell.replaceChildren(mark(state));
      });
    });
    showSelection();
  }

  function showSelection() {
    for (const old of table.querySelectorAll(".chosen, .teller")) {
      old.classList.remove("chosen", "teller");
      if (old.matches("td")) {
        old.tabIndex = -1;
        old.removeAttribute("aria-describedby");
      }
    }
    const row = cells[rows.indexOf(chosen.fact)];
    const cell = row[columns.indexOf(chosen.person)];
    populate(cell, { tabindex: 0, "aria-describedby": "verdict" }, []);
    for (const node of [cell, cell.parentNode, table.rows[0].cells[cell.cellIndex]]) node.classList.add("chosen");
    row[columns.indexOf(changeAt(chosen.fact, chosen.person, position)[2])]?.classList.add("teller");
    refill(panel, dismiss, factPanel(chosen.fact, chosen.person, position));
  }

  function choose({ target }) {
    if (!target.matches("td")) return;
    panel.parentNode.classList.add("asked");
    chosen = { fact: rows[target.parentNode.sectionRowIndex], person: columns[target.cellIndex - 1] };
    showSelection();
  }

  function move(event) {
    const [row, column] = [rows.indexOf(chosen.fact), columns.indexOf(chosen.person)];
    const to = {
      ArrowUp: [row - 1, column],
      ArrowDown: [row + 1, column],
      ArrowLeft: [row, column - 1],
      ArrowRight: [row, column + 1],
      PageUp: [row - 10, column],
      PageDown: [row + 10, column],
      Home: [event.ctrlKey ? 0 : row, 0],
      End: [event.ctrlKey ? Infinity : row, Infinity],
    }[event.key];
    if (!to || event.altKey || event.metaKey) return;
    event.preventDefault();
    const within = (list, index) => list[Math.max(0, Math.min(index, list.length - 1))];
    const cell = within(within(cells, to[0]), to[1]);
    // The sticky headers cover part of the frame, and the cell must not end up beneath them.
    const corner = table.rows[0].cells[0];
    table.parentNode.style.scrollPadding = `${corner.offsetHeight}px 0 0 ${corner.offsetWidth}px`;
    cell.focus({ preventScroll: true });
    cell.scrollIntoView({ block: "nearest", inline: "nearest" });
  }

  // The legend shows the state "listed both ways" only if some cell has it.
  const used = (state) => state < 3 || facts.some((fact) => [...fact.cells.values()].flat().some((change) => change[1] === 3));
  const legend = el(
    "div.legend",
    {},
    [1, 2, 0, 3].filter(used).map((state) => el("span", {}, mark(state), capitalize(STATES[state].words))),
    el("span", {}, el("span.ring"), "Their teller"),
    book.last > 0 && el("span", {}, el("span.swatch"), "Changed this session"),
  );
  function onSlide(to) {
    position = to;
    if (which.value === "all" && rows.length) paint();
    else draw(); // the other filters depend on the position
  }
  const frame = el("div.frame", {}, table, nothing);
  draw();
  return [
    el("h2.unseen", {}, "Who knows what"),
    historyNote("a fact with no session in its brackets counts from the first session."),
    book.last > 0 && sessionSlider(onSlide),
    el("div.tools", {}, factFilter, peopleFilter, which),
    el("div.grid-layout", {}, el("div.sheet.card", {}, frame, el("div.foot", {}, legend, pagers)), panel),
  ];
}
