// Shows the view that the address names.

import { alertOf, fill, find, go } from "./dom.js";
import { historyView } from "./history.js";
import { jobView } from "./job.js";
import { startView } from "./start.js";

const main = find("main", HTMLElement);
let leaving = new AbortController();

async function show() {
  leaving.abort();
  const { signal } = (leaving = new AbortController());
  const [, section, id] = location.pathname.split("/");
  for (const link of document.querySelectorAll("nav a")) {
    link.ariaCurrent = link.getAttribute("href") === location.pathname ? "page" : null;
  }
  const view = await (id ? jobView(id, signal) : section ? historyView() : startView()).catch(alertOf);
  if (signal.aborted) return;
  fill(main, view);
  document.title = [main.querySelector("h1")?.textContent, "causal-bounds"].filter(Boolean).join(" · ");
}

addEventListener("popstate", async () => {
  await show();
  scrollTo(0, 0);
  main.focus({ preventScroll: true });
});

document.addEventListener("click", (event) => {
  const path = event.target instanceof Element && event.target.closest("a")?.getAttribute("href");
  const wantsNewTab = event.ctrlKey || event.metaKey || event.shiftKey;
  if (path && /^\/($|\?|jobs)/.test(path) && !wantsNewTab) {
    event.preventDefault();
    go(path);
  }
});

await show();
