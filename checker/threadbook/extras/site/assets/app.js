// The address picks the view. A view is built when it is first seen, and then keeps its state.

const main = document.querySelector("main");
const themeButton = document.getElementById("theme");
const prefersDark = matchMedia("(prefers-color-scheme: dark)");

function route() {
  const [requested, ...rest] = location.hash.slice(1).split("/").map(safeDecode);
  const name = Object.hasOwn(views, requested) ? requested : "knowledge";
  const view = views[name];
  view.node ??= main.appendChild(el("section.view", { id: `view-${name}` }, view.build()));
  if (view.node.hidden) scrollTo(0, 0);
  for (const other of Object.values(views)) {
    if (other.node) other.node.hidden = other !== view;
    other.tab.ariaCurrent = other === view ? "page" : null;
  }
  view.open?.(...rest);
}

function showTheme() {
  const chosen = document.documentElement.dataset.theme;
  themeButton.ariaPressed = chosen ? chosen === "dark" : prefersDark.matches;
}

// A browser may refuse storage to a local file. The choice then lasts until the page is closed.
function withStorage(use) {
  try {
    return use(localStorage);
  } catch {
    return null;
  }
}

themeButton.addEventListener("click", () => {
  const theme = themeButton.ariaPressed === "true" ? "light" : "dark";
  document.documentElement.dataset.theme = theme;
  withStorage((storage) => storage.setItem("threadbook-theme", theme));
  showTheme();
});
const remembered = withStorage((storage) => storage.getItem("threadbook-theme"));
if (remembered) document.documentElement.dataset.theme = remembered;
prefersDark.addEventListener("change", showTheme);
showTheme();

for (const [name, view] of Object.entries(views)) {
  const badge = view.badge > 0 && el(book.summary.errors ? "span.tag.error" : "span.tag.warning", {}, formatNumber(view.badge));
  view.tab = document.querySelector("nav").appendChild(el("a", { href: `#${name}` }, view.label, badge));
}
document.getElementById("skip").addEventListener("click", () => main.focus());
addEventListener("hashchange", route);
route();
