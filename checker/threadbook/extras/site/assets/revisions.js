// The Revisions view: the entries in force, each above those that it replaced.

function chainOf(head) {
  const { entries } = book.revisions;
  const replacedBy = new Map([[head, null]]);
  for (const later of replacedBy.keys()) {
    for (const earlier of entries[later].earlier) if (!replacedBy.has(earlier)) replacedBy.set(earlier, later);
  }
  const forks = [...replacedBy.keys()].some((number) => entries[number].earlier.length > 1);
  const step = ([number, later]) => {
    const entry = entries[number];
    const inForce = entry.force === "in force";
    const inactiveLabel = entry.force === "superseded" ? "superseded" : `${entry.status}, not in force`;
    const tag = inForce ? entry.status || (replacedBy.size > 1 && "current") : inactiveLabel;
    return el(
      inForce ? "li" : "li.old",
      {},
      recordLink(entry.path),
      tag && el(inForce ? "span.tag.active" : "span.tag", {}, tag),
      forks && later !== null && el("small", {}, "by ", recordLink(entries[later].path)),
      el("small.when", {}, entry.stop != null && [positionLink(entry.stop), entry.date && " · "], entry.date),
    );
  };
  return inBatches(el("ol.chain"), [...replacedBy], step, 20);
}

views.revisions = {
  label: "Revisions",
  build() {
    const { groups, entries } = book.revisions;
    const head = heading("Decisions and revisions", "What is in force, in order, each above what it replaced. What is not comes last.");
    if (!groups.length) {
      const advice = "Chapters, decisions and other finished work appear here, with their revisions.";
      return [head, empty("No entries yet", advice, 'threadbook new entry "The plan"')];
    }
    const list = el("div");
    const filter = searchBox("Find an entry", draw);
    const which = dropdown("Which entries", [["all", "All entries"], ["revised", "Only revised ones"]], draw);
    const order = dropdown("Order", [["first", "First to last"], ["last", "Last to first"]], draw);
    function draw() {
      const words = wordsOf(filter.value);
      const passes = (number) =>
        (which.value === "all" || entries[number].earlier.length) &&
        includesAll(searchKey(recordsByPath.get(entries[number].path).title), words);
      const sections = groups.map(({ kind, heads }) => {
        const matching = heads.filter(passes);
        if (order.value === "last") matching.reverse();
        const title = el("h3.group", {}, capitalize(kind), el("small", {}, formatNumber(matching.length)));
        return matching.length > 0 && [title, inBatches(el("div.card.chains"), matching, chainOf)];
      });
      refill(list, sections.some(Boolean) ? sections : el("p.nothing.quiet", {}, "Nothing matches."));
    }
    draw();
    return el("div.narrow", {}, head, el("div.tools", {}, filter, which, order), list);
  },
};
