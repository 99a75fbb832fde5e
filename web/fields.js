// Controls that each edit one place in a request.

import { h } from "./dom.js";

/** @typedef {{name: string, get: () => unknown, set: (value: unknown) => void}} Slot */

/**
 * @param {unknown} object
 * @param {string} key
 * @returns {unknown}
 */
export const own = (object, key) =>
  object ? Object.getOwnPropertyDescriptor(object, key)?.value : undefined;

/**
 * The place at `path`. Setting it to undefined removes it, with any object that this leaves empty.
 * @param {object} root
 * @param {string[]} path
 * @returns {Slot}
 */
export function slot(root, ...path) {
  /**
   * @param {object} object
   * @param {string[]} keys
   * @param {unknown} value
   */
  function store(object, [key, ...rest], value) {
    if (rest.length) {
      const inner = own(object, key) ?? {};
      store(inner, rest, value);
      value = Object.keys(inner).length ? inner : undefined;
    }
    // Plain assignment would mishandle a column named __proto__.
    if (value === undefined) Reflect.deleteProperty(object, key);
    else Object.defineProperty(object, key, { value, enumerable: true, configurable: true, writable: true });
  }
  return {
    name: path.join("."),
    get: () => path.reduce(own, /** @type {unknown} */ (root)),
    set: (value) => store(root, path, value),
  };
}

/**
 * @param {string} label
 * @param {Child} control
 * @param {string} [hint]
 */
export const field = (label, control, hint) =>
  h(
    "div",
    { class: "field" },
    h("label", { class: "field" }, label, control),
    hint && h("span", { class: "hint" }, hint),
  );

/**
 * A list of choices. A value that is not among them is offered too.
 * @param {Slot} place
 * @param {[unknown, string][]} choices
 */
export function select(place, choices) {
  const code = (/** @type {unknown} */ value) => JSON.stringify(value) ?? "";
  const current = code(place.get());
  const options = choices.map(([value, label]) => h("option", { value: code(value) }, label));
  if (!options.some((option) => option.value === current))
    options.push(h("option", { value: current }, current || "Choose…"));
  const control = h("select", { name: place.name }, options);
  control.value = current;
  control.addEventListener("change", () => place.set(control.value ? JSON.parse(control.value) : undefined));
  return control;
}

/**
 * @param {Slot} place
 * @param {import("./dom.js").Attributes} attributes
 */
export function number(place, attributes = {}) {
  const control = h("input", {
    type: "number",
    step: "any",
    name: place.name,
    value: String(place.get() ?? ""),
    ...attributes,
  });
  control.addEventListener("input", () => place.set(control.value ? control.valueAsNumber : undefined));
  return control;
}

/**
 * Several numbers. A comma must be followed by a space, so that 1,5 is not taken for two.
 * @param {Slot} place
 * @param {string} placeholder
 */
export function numbers(place, placeholder, count = 0) {
  const control = h("input", {
    name: place.name,
    placeholder,
    value: [place.get() ?? []].flat().join(", "),
    autocomplete: "off",
  });
  control.addEventListener("input", () => {
    const values = control.value
      .split(/,?\s+|,$/)
      .filter(Boolean)
      .map(Number);
    const valid = values.every(Number.isFinite) && (!count || !values.length || values.length === count);
    control.setCustomValidity(valid ? "" : `Give ${count || "some"} numbers, such as 1.5, 20`);
    place.set(valid && values.length ? values : undefined);
  });
  return control;
}

/**
 * @param {Slot} place
 * @param {string} label
 */
export function checkbox(place, label) {
  const control = h("input", { type: "checkbox", name: place.name, checked: Boolean(place.get()) });
  control.addEventListener("change", () => place.set(control.checked || undefined));
  return h("label", { class: "check" }, control, label);
}
