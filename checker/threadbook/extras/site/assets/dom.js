// The data and the helpers that all views share. Text reaches the page only as text nodes, never as HTML.

const book = JSON.parse(document.getElementById("data").textContent);
const recordsByPath = new Map(book.records.map((record) => [record.path, record]));
const views = {};

function populate(node, attributes, children) {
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
  return populate(node, attributes, children);
}

function svg(tag, attributes = {}, ...children) {
  return populate(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

function refill(node, ...children) {
  node.replaceChildren();
  return populate(node, {}, children);
}

const formatNumber = (number) => number.toLocaleString("en");
const count = (number, noun, plural = noun + "s") => `${formatNumber(number)} ${number === 1 ? noun : plural}`;
const capitalize = (text) => text.charAt(0).toUpperCase() + text.slice(1);
const searchKey = (text) =>
  text.normalize("NFKD").replace(/[\u0300-\u036f'’‘"“”]/g, "").toLowerCase();
const wordsOf = (text) => searchKey(text).split(/\s+/).filter(Boolean);
const includesAll = (text, words) => words.every((word) => text.includes(word));

function recordUrl(path, anchor) {
  return `#records/${encodeURIComponent(path)}${anchor ? "/" + encodeURIComponent(anchor) : ""}`;
}

function recordLink(path, text, anchor) {
  const record = recordsByPath.get(path);
  const words = text ?? record?.title ?? path;
  return record ? el("a", { href: recordUrl(path, anchor), dir: "auto" }, words) : el("span", {}, words);
}

// A position is an index into the sessions. One past the last session means the work done since.
function positionName(position) {
  const session = book.sessions[position];
  return !session ? "Now" : session.id ? `Session ${session.id}` : session.date || `Session ${position + 1}`;
}

function positionLink(position) {
  const session = book.sessions[position];
  return session ? recordLink(session.path, positionName(position), session.line) : el("span", {}, "Now");
}

function heading(title, lead) {
  return el("div.lead", {}, el("h2", {}, title), el("p.quiet", {}, lead));
}

function empty(title, advice, command) {
  const example = command && el("pre", {}, command);
  return el("div.empty", {}, el("h3", {}, title), el("p.quiet", {}, advice), example);
}

// A note for a book whose git history is missing or shallow, or nothing.
function historyNote(consequence) {
  const reasons = { none: "This book is not in git", shallow: "This clone has only part of the history" };
  return reasons[book.history] && el("p.note", {}, `${reasons[book.history]}, so ${consequence}`);
}

function searchBox(label, oninput) {
  return el("input", { type: "search", placeholder: label, "aria-label": label, oninput });
}

function dropdown(label, options, onchange) {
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
    button.textContent = `Show more (${formatNumber(items.length - shown)} left)`;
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
