// Elements are built, never parsed from text, so that users' text cannot become markup.

/** @typedef {Record<string, string | number | boolean | undefined | ((event: Event) => unknown)>} Attributes */

/**
 * @template {Element} E
 * @param {E} element
 * @param {Attributes} attributes
 * @param {Child[]} children
 */
function built(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name.slice("on".length), value);
    else if (value !== undefined && value !== false)
      element.setAttribute(name, value === true ? "" : String(value));
  }
  return fill(element, children);
}

/**
 * @param {Child} child
 * @returns {(Node | string)[]}
 */
const flattened = (child) => (Array.isArray(child) ? child.flatMap(flattened) : child ? [child] : []);

/**
 * Replaces an element's children.
 * @template {Element} E
 * @param {E} element
 * @param {Child[]} children
 */
export function fill(element, ...children) {
  element.replaceChildren(...flattened(children));
  return element;
}

/**
 * @template {keyof HTMLElementTagNameMap} T
 * @param {T} tag
 * @param {Attributes} attributes
 * @param {Child[]} children
 */
export const h = (tag, attributes = {}, ...children) =>
  built(document.createElement(tag), attributes, children);

/**
 * @param {string} tag
 * @param {Attributes} attributes
 * @param {Child[]} children
 */
export const svg = (tag, attributes, ...children) =>
  built(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

/**
 * An element of index.html.
 * @template {Element} E
 * @param {string} selector
 * @param {new () => E} kind
 */
export function find(selector, kind) {
  const element = document.querySelector(selector);
  if (!(element instanceof kind)) throw new Error(`the page has no ${selector}`);
  return element;
}

/**
 * @param {string} title
 * @param {Child[]} children
 */
export const card = (title, ...children) =>
  h("section", { class: "card stack" }, h("h2", {}, title), children);

/**
 * @param {string} title
 * @param {Child[]} children
 */
export const folded = (title, ...children) =>
  h("details", {}, h("summary", {}, title), h("div", { class: "stack" }, children));

/**
 * @param {string} label
 * @param {() => unknown} onclick
 */
export const button = (label, onclick, kind = "") =>
  h("button", { type: "button", class: kind, onclick }, label);

/** @param {string[]} items */
export const bullets = (items) =>
  h(
    "ul",
    {},
    items.map((item) => h("li", {}, item)),
  );

/**
 * @param {string} caption
 * @param {string[]} names
 * @param {HTMLTableRowElement[]} rows
 */
export const table = (caption, names, rows) =>
  h(
    "div",
    { class: "scroll", role: "region", "aria-label": caption, tabindex: 0 },
    h(
      "table",
      {},
      h(
        "thead",
        {},
        h(
          "tr",
          {},
          names.map((name) => h("th", { scope: "col" }, name)),
        ),
      ),
      h("tbody", {}, rows),
    ),
  );

/** @param {Child[]} cells */
export const row = (cells) =>
  h(
    "tr",
    {},
    cells.map((cell) => h("td", {}, cell)),
  );

/** @param {string} status */
export const badge = (status) => h("span", { class: `badge ${status}` }, status);

/** @param {unknown} error */
export const alertOf = (error) =>
  h("p", { class: "notice bad", role: "alert" }, error instanceof Error ? error.message : String(error));

/**
 * Makes a handler that shows its failure in `place`.
 * @param {Element} place
 * @param {() => Promise<unknown>} action
 */
export const reporting = (place, action) => () => {
  fill(place);
  return action().catch((error) => fill(place, alertOf(error)));
};

/**
 * A value for display: numbers keep four significant digits.
 * @param {Level} value
 */
export const shown = (value) =>
  typeof value === "number" && !Number.isInteger(value)
    ? String(Number(Math.abs(value) < 1000 ? value.toPrecision(4) : value.toFixed(1)))
    : String(value);

/**
 * @param {number} count
 * @param {string} noun
 */
export const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

/**
 * Shows another address of this page.
 * @param {string} path
 */
export function go(path) {
  history.pushState(null, "", path);
  dispatchEvent(new PopStateEvent("popstate"));
}
