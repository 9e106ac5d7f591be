// The Records view: a list to search, and the record that is open.

function textOf(record) {
  const parts = () => [...(record.body ?? []).map(plain), ...(record.fields ?? []).flat()];
  return (record.text ??= parts().join(" ").replace(/\s+/g, " "));
}

// Returns the records that have all the words. Those that have them in their title come first.
function searchRecords(words, kind) {
  const candidates = book.records.filter((record) => !kind || record.kind === kind);
  if (!words.length) return candidates;
  const whole = (record) => (record.searchKey ??= searchKey(`${record.title} ${record.path} ${textOf(record)}`));
  const found = candidates.filter((record) => includesAll(whole(record), words));
  const titled = new Set(found.filter((record) => includesAll(searchKey(record.title), words)));
  return [...titled, ...found.filter((record) => !titled.has(record))];
}

function excerpt(record, word) {
  const text = textOf(record);
  const at = text.toLowerCase().indexOf(word);
  if (at < 0) return null;
  const end = at + word.length;
  const before = at > 30 ? "…" + text.slice(at - 30, at).replace(/^\S* /, "") : text.slice(0, at);
  const after = text.length > end + 70 ? text.slice(end, end + 70).replace(/ \S*$/, "") + "…" : text.slice(end);
  return el("small.excerpt", { dir: "auto" }, before, el("mark", {}, text.slice(at, end)), after);
}

function linkedFrom(record) {
  const number = book.records.indexOf(record);
  const linksHere = (node) => typeof node !== "string" && (node[0] === "record" ? node[1][0] === number : node.slice(2).some(linksHere));
  return book.records.filter((other) => other !== record && other.body?.some(linksHere));
}

function recordArticle(record) {
  const sources = linkedFrom(record);
  const linksTo = (numbers) => numbers.flatMap((number, index) => [index > 0 && ", ", recordLink(book.records[number].path)]);
  const instead = record.instead?.length > 0 && String(record.instead) !== String(record.later);
  const reason = record.later ? ["Superseded by ", ...linksTo(record.later)] : [`Not in force: ${record.force}`];
  const field = ([name, value]) => [el("dt", {}, name), el("dd", { dir: "auto" }, value)];
  return [
    el("p.origin", {}, el("a.back", { href: "#records" }, "‹ All records"), el("span.tag", {}, record.kind), el("small", {}, record.path)),
    record.force && el("p.note", {}, reason, instead && [". In force: ", ...linksTo(record.instead)]),
    record.note && el("p.note", {}, record.note),
    el(
      "div.prose",
      {},
      !record.body?.some((node) => node[0] === "h1") && el("h1", { dir: "auto" }, record.title),
      record.body?.map((node) => prose(node)),
    ),
    record.fields?.length > 0 && el("dl.fields", {}, record.fields.map(field)),
    sources.length > 0 &&
      el("footer", {}, el("h4", {}, "Linked from"), inBatches(el("div.names"), sources, (source) => recordLink(source.path), 30)),
  ];
}

views.records = {
  label: "Records",
  build() {
    if (!book.records.length) return [heading("Records", ""), empty("No records yet", "This book has no Markdown files.")];
    let current = null;
    const list = el("ul");
    const tally = el("small.tally", { role: "status" });
    const article = el("article.reading.card", { tabindex: -1 });
    const filter = searchBox("Search the records", draw);
    const kinds = [...new Set(book.records.map((record) => record.kind))];
    const which = dropdown("Which kind", [["", "All kinds"], ...kinds.map((kind) => [kind, capitalize(kind)])], draw);
    const library = el("div.library", {}, el("div.record-list", {}, el("div.tools", {}, filter, which), tally, list), article);

    function draw() {
      const words = wordsOf(filter.value);
      const found = searchRecords(words, which.value);
      const item = (record) => {
        const label = [el("span", { dir: "auto" }, record.title), el("small", {}, record.force ?? record.kind)];
        const attributes = { href: recordUrl(record.path), "aria-current": record === current };
        return el("li", {}, el("a", attributes, label, words.length > 0 && excerpt(record, words[0])));
      };
      tally.textContent = count(found.length, "record");
      inBatches(list, found, item);
    }

    this.open = (path, anchor) => {
      const record = path ? recordsByPath.get(path) : (current ?? book.records[0]);
      library.classList.toggle("open", Boolean(path));
      const missing = [el("a.back", { href: "#records" }, "‹ All records"), empty("No such record", `${path} is not on this page.`)];
      if (record !== current) refill(article, record ? recordArticle(record) : missing);
      current = record;
      for (const link of list.querySelectorAll("a")) {
        link.ariaCurrent = record && link.getAttribute("href") === recordUrl(record.path) ? "true" : null;
      }
      article.querySelector(".spot")?.classList.remove("spot");
      if (!path) return;
      const block = anchor && findAnchor(article, anchor);
      focusOn(block || article, { preventScroll: true });
      if (block) {
        block.classList.add("spot");
        block.scrollIntoView({ block: "center" });
      } else {
        scrollTo(0, 0);
      }
    };
    draw();
    return [el("h2.unseen", {}, "Records"), library];
  },
};
