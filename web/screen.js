// The screen: which view it shows, when it is drawn, and what it has fetched.

/** The service may lie under a path prefix, which only the address of this file shows. */
const ROOT = new URL("..", import.meta.url);
export const BASE = ROOT.href.slice(0, -1);

/** @param {string} path Relative to the service's root. */
export const address = (path) => new URL(path, ROOT).href;

/** @param {URL | Location} place */
export const pathOf = (place) =>
  place.href.startsWith(ROOT.href) ? place.pathname.slice(ROOT.pathname.length) : undefined;

/** @param {string} path */
export function go(path) {
  history.pushState(null, "", address(path));
  dispatchEvent(new PopStateEvent("popstate"));
}

export const redraw = () => void dispatchEvent(new Event("redraw"));

/**
 * @template T
 * @typedef {{value?: T, error?: unknown, retry: () => void}} Loading
 */

/** @type {Map<string, Loading<unknown>>} */
const fetched = new Map();
let visit = new AbortController();

/** Aborted when the user leaves this screen. */
export const leaving = () => visit.signal;

export function leave() {
  visit.abort();
  visit = new AbortController();
  fetched.clear();
}

/**
 * Something that a view needs from the service. It is fetched once, and the screen is drawn when it comes.
 * @template T
 * @param {string} key
 * @param {() => Promise<T>} load
 * @returns {Loading<T>}
 */
export function loaded(key, load) {
  if (!fetched.has(key)) {
    /** @type {Loading<T>} */
    const entry = { retry: () => (fetched.delete(key), redraw()) };
    fetched.set(key, entry);
    load()
      .then(
        (value) => (entry.value = value),
        (error) => (entry.error = error),
      )
      .then(redraw);
  }
  return /** @type {Loading<T>} */ (fetched.get(key));
}

/** Something that the user starts. It runs once at a time, and keeps its failure to be shown. */
export class Task {
  busy = false;
  /** @type {unknown} */
  error;

  /** @param {() => Promise<unknown>} work */
  async run(work) {
    if (this.busy) return;
    [this.busy, this.error] = [true, undefined];
    redraw();
    await work().catch((error) => (this.error = error));
    this.busy = false;
    redraw();
  }
}
