// What every view shares. Text only ever reaches the page as text nodes.

const book = JSON.parse(document.getElementById("data").textContent);
const recordAt = new Map(book.records.map((record) => [record.path, record]));
const views = {};

function filled(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else if (name === "style") Object.assign(node.style, value);
    else if (value != null && value !== false) node.setAttribute(name, value);
  }
  for (const child of children.flat(3)) if (child) node.append(child);
  return node;
}

// el("p.quiet", {title: "…"}, "text", node, [more]). Children that are false or empty are left out.
function el(selector, attributes = {}, ...children) {
  const [tag, ...classes] = selector.split(".");
  const node = document.createElement(tag);
  if (classes.length) node.className = classes.join(" ");
  return filled(node, attributes, children);
}

function svg(tag, attributes = {}, ...children) {
  return filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

function refill(node, ...children) {
  node.replaceChildren();
  return filled(node, {}, children);
}

const figure = (number) => number.toLocaleString("en");
const count = (number, noun, plural = noun + "s") => `${figure(number)} ${number === 1 ? noun : plural}`;
const capital = (text) => text.charAt(0).toUpperCase() + text.slice(1);
const folded = (text) =>
  text.normalize("NFKD").replace(/[\u0300-\u036f'’‘"“”]/g, "").toLowerCase();
const wordsOf = (text) => folded(text).split(/\s+/).filter(Boolean);
const holdsAll = (text, words) => words.every((word) => text.includes(word));

function addressOf(path, spot) {
  return `#records/${encodeURIComponent(path)}${spot ? "/" + encodeURIComponent(spot) : ""}`;
}

function recordLink(path, text, spot) {
  const record = recordAt.get(path);
  const words = text ?? record?.title ?? path;
  return record ? el("a", { href: addressOf(path, spot), dir: "auto" }, words) : el("span", {}, words);
}

function stopName(stop) {
  const session = book.sessions[stop];
  return !session ? "Now" : session.id ? `Session ${session.id}` : session.date || `Session ${stop + 1}`;
}

function stopLink(stop) {
  const session = book.sessions[stop];
  return session ? recordLink(session.path, stopName(stop), session.line) : el("span", {}, "Now");
}

function heading(title, lead) {
  return el("div.lead", {}, el("h2", {}, title), el("p.quiet", {}, lead));
}

function empty(title, advice, command) {
  const example = command && el("pre", {}, command);
  return el("div.empty", {}, el("h3", {}, title), el("p.quiet", {}, advice), example);
}

function historyNote(without) {
  const why = { none: "This book is not in git", shallow: "This clone has only part of the history" };
  return why[book.history] && el("p.note", {}, `${why[book.history]}, so ${without}`);
}

function searchBox(label, oninput) {
  return el("input", { type: "search", placeholder: label, "aria-label": label, oninput });
}

function choice(label, options, onchange) {
  const listed = options.map(([value, text]) => el("option", { value }, text));
  return el("select", { "aria-label": label, onchange }, listed);
}

// Fills `list` a batch at a time, with a button for the next batch.
function inBatches(list, items, draw, size = 100) {
  let shown = 0;
  const button = el("button", { type: "button", onclick: () => focusOn(add()) });
  const more = el(list.matches("ul, ol") ? "li.more" : "div.more", {}, button);
  function add() {
    const batch = items.slice(shown, (shown += size)).map(draw);
    more.remove();
    list.append(...batch);
    button.textContent = `Show more (${figure(items.length - shown)} left)`;
    if (shown < items.length) list.append(more);
    return batch[0];
  }
  list.replaceChildren();
  add();
  return list;
}

function focusOn(node, options) {
  node.tabIndex = -1;
  node.focus(options);
}
