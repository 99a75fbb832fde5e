// Shows the view that the address names.

import { datasetsView } from "./datasets.js";
import { button, h } from "./dom.js";
import { editorView } from "./form/editor.js";
import { apiKey, forgetKey } from "./key.js";
import { alertOf } from "./messages.js";
import { compareView } from "./results/compare.js";
import { historyView } from "./results/history.js";
import { jobView } from "./results/job.js";
import { address, go, leave, leaving, pathOf } from "./screen.js";
import { render } from "./vendor/preact.js";

const ICON = address("web/icon.svg");
const SECTIONS = [
  ["", "Analysis"],
  ["jobs", "Past jobs"],
  ["datasets", "Datasets"],
  ["docs/", "API"],
];

/** @type {[RegExp, (id: string) => Promise<View>][]} */
const ROUTES = [
  [/^$/, editorView],
  [/^jobs$/, historyView],
  [/^jobs\/([^/]+)$/, jobView],
  [/^compare$/, compareView],
  [/^datasets$/, datasetsView],
];

/** @param {URL | Location} place */
function routeOf(place) {
  for (const [pattern, open] of ROUTES) {
    const match = pathOf(place)?.match(pattern);
    if (match) return () => open(match[1]);
  }
  return undefined;
}

/** @type {View} */
let view = () => null;
/** Each visit gets elements of its own, so that none keeps the last one's focus or folds. */
let visits = 0;

function signOut() {
  forgetKey();
  // The drafts name that key's files and columns.
  sessionStorage.clear();
  location.assign(address(""));
}

function draw() {
  const links = SECTIONS.map(([path, name]) =>
    h("a", { href: address(path), "aria-current": path === pathOf(location) ? "page" : undefined }, name),
  );
  const icon = h("img", { src: ICON, alt: "", width: 26, height: 26 });
  const header = h(
    "header",
    { class: "top" },
    h("a", { class: "brand", href: address("") }, icon, "causal-bounds"),
    h("nav", { "aria-label": "Site" }, links, apiKey() && button("Forget key", signOut, { class: "link" })),
  );
  const page = /** @type {Element} */ (document.getElementById("page"));
  render([header, h("main", { key: visits, tabIndex: -1 }, view())], page);
  document.title = [page.querySelector("h1")?.textContent, "causal-bounds"].filter(Boolean).join(" · ");
}

async function show() {
  leave();
  const signal = leaving();
  view = () => h("p", { class: "hint loading" }, "Loading…");
  visits++;
  draw();
  const failed = (/** @type {unknown} */ error) => () => [
    alertOf(error),
    h("p", {}, button("Try again", show)),
  ];
  const opened = await routeOf(location)?.().catch(failed);
  if (signal.aborted || !opened) return;
  view = opened;
  draw();
}

addEventListener("redraw", draw);
addEventListener("resize", draw);
addEventListener("popstate", async () => {
  await show();
  if (document.activeElement === document.body)
    document.querySelector("main")?.focus({ preventScroll: true });
});
addEventListener("click", (event) => {
  const anchor = event.target instanceof Element && event.target.closest("a");
  const wantsNewTab = event.ctrlKey || event.metaKey || event.shiftKey;
  if (anchor && !wantsNewTab && routeOf(new URL(anchor.href))) {
    event.preventDefault();
    go(anchor.href);
  }
});

// A relative address would be read again against each new one.
document.querySelector("link[rel=icon]")?.setAttribute("href", ICON);
await show();
