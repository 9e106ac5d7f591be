// Builds a record's text from the tree that records.py makes.

function prose(node, inHead = false) {
  if (typeof node === "string") return node;
  const [tag, detail] = node;
  const children = node.slice(2).map((child) => prose(child, tag === "thead"));
  switch (tag) {
    case "record":
      return el("a", { href: recordUrl(book.records[detail[0]].path, detail[1]) }, children);
    case "web":
      return el("a.web", { href: detail, target: "_blank", rel: "noopener noreferrer", title: detail }, children);
    case "absent":
      return el("span.absent", { title: `Not on this page: ${detail}` }, children);
    case "picture":
      return el("span.absent", { title: detail }, "[Picture: ", children.length ? children : detail, "]");
    case "footnote-mark":
      return el("sup", {}, el("a.footnote-mark", { href: "#records", "aria-label": `Footnote ${detail}`, onclick: (event) => showFootnote(event, detail) }, String(detail)));
    case "footnote":
      return el("ol.footnote", { start: detail, tabindex: -1 }, el("li", {}, children));
    case "formula":
      return el("code.formula", {}, children);
    case "ol":
      return el("ol", { start: detail }, children);
    case "thead":
      return el("thead", {}, el("tr", {}, children));
    case "td":
      return el(inHead ? "th" : "td", {}, children);
    default:
      return el(tag, detail ? { "data-line": detail, dir: "auto" } : {}, children);
  }
}

function showFootnote(event, number) {
  event.preventDefault();
  event.target.closest(".prose")?.querySelector(`.footnote[start="${number}"]`)?.focus();
}

const INLINE = new Set(["footnote-mark", "em", "strong", "del", "code", "record", "web", "absent", "span"]);

function plain(node) {
  return typeof node === "string" ? node : node.slice(2).map(plain).join("") + (INLINE.has(node[0]) ? "" : " ");
}

// Returns the block that a line number, a heading's name or a block id points to.
function findAnchor(article, anchor) {
  const blocks = [...article.querySelectorAll("[data-line]")];
  if (/^\d+$/.test(anchor)) return blocks.findLast((block) => Number(block.dataset.line) <= Number(anchor));
  if (anchor.startsWith("^")) return blocks.findLast((block) => block.textContent.includes(anchor));
  const key = (text) => searchKey(text).replace(/[^\p{L}\p{N}]/gu, "");
  return blocks.find((block) => /^H\d$/.test(block.tagName) && key(block.textContent) === key(safeDecode(anchor)));
}

function safeDecode(text) {
  try {
    return decodeURIComponent(text);
  } catch {
    return text;
  }
}
