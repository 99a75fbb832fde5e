// The pieces that views are made of. Users' text only ever becomes text nodes, never markup.

import { address } from "./screen.js";
import { h } from "./vendor/preact.js";

export { h };

/**
 * @param {string} title
 * @param {Child[]} children
 */
export const card = (title, ...children) =>
  h("section", { class: "card stack" }, h("h2", {}, title), ...children);

const settled = new WeakSet();

/**
 * Once it is on the screen, opening and closing it is left to the user.
 * @param {{title: string, tally?: Child, open?: boolean}} about
 * @param {Child[]} children
 */
export function folded({ title, tally, open }, ...children) {
  const ref = (/** @type {HTMLDetailsElement | null} */ details) => {
    if (!details || settled.has(details) || !open) return;
    settled.add(details);
    details.open = true;
  };
  return h(
    "details",
    { key: title, ref },
    h("summary", {}, title, " ", tally),
    h("div", { class: "stack" }, ...children),
  );
}

/**
 * @param {Child} label
 * @param {() => unknown} onClick
 * @param {import("preact").ButtonHTMLAttributes} attributes
 */
export const button = (label, onClick, attributes = {}) =>
  h("button", { type: "button", onClick, ...attributes }, label);

/**
 * @param {Child} label
 * @param {string} path
 * @param {string} [kind]
 */
export const link = (label, path, kind) => h("a", { href: address(path), class: kind }, label);

/** @param {Child[]} children */
export const hint = (...children) => h("p", { class: "hint" }, ...children);

/** @param {Child[]} children */
export const actions = (...children) => h("div", { class: "actions" }, ...children);

/** @param {Child[]} items */
export const bullets = (items) =>
  items.length > 0 &&
  h(
    "ul",
    {},
    items.map((item) => h("li", {}, item)),
  );

/**
 * On a narrow screen each row becomes a list, in which every cell is labelled by its column.
 * @param {string} caption
 * @param {string[]} names
 * @param {Child[][]} rows
 */
export function table(caption, names, rows) {
  const head = names.map((name) => h("th", { scope: "col" }, name));
  const cell = (/** @type {Child} */ content, /** @type {number} */ column) =>
    h("td", { "data-label": names[column] }, h("span", {}, content));
  const body = rows.map((cells) => h("tr", {}, cells.map(cell)));
  return h(
    "div",
    { class: "scroll", role: "region", "aria-label": caption, tabIndex: 0 },
    h("table", {}, h("thead", {}, h("tr", {}, head)), h("tbody", {}, body)),
  );
}

/** @param {string} status */
export const badge = (status) => h("span", { class: `badge ${status}` }, status);

/**
 * Brings an element to the user's eyes, out of any fold.
 * @param {Element | null} element
 * @param {ScrollLogicalPosition} block
 */
export function reveal(element, block = "center") {
  element?.closest("details")?.setAttribute("open", "");
  element?.scrollIntoView({ block });
}
