// The service's messages in the page's words, with each field a link to its control.

import { Refusal } from "./api.js";
import { button, h } from "./dom.js";
import { TERMS, fieldOf, labelOf } from "./labels.js";

/**
 * @typedef {object} Context
 * @property {string[]} [columns] Names that are never taken for fields.
 * @property {(label: string, field: string) => Child} [linked] Makes a field's label lead to its control.
 */

/**
 * @param {string} field
 * @param {Context} context
 */
const labelled = (field, { linked }) => linked?.(labelOf(field), field) ?? h("strong", {}, labelOf(field));

/**
 * The service puts fields, their values and users' names between backticks.
 * @param {string} text
 * @param {Context} context
 * @returns {Child[]}
 */
export function worded(text, context = {}) {
  const parts = text.split(/`([^`]*)`/);
  return parts.map((part, index) => {
    if (index % 2 === 0) return part;
    const before = parts[index - 1];
    if (context.columns?.includes(part) || /\b(columns?|named|line \d+:) $/i.test(before)) return `“${part}”`;
    const term = TERMS.get(part.split(".")[0]);
    if (term) return /(^|\. )$/.test(before) ? capitalised(term) : term;
    const field = fieldOf(part);
    return field ? labelled(field.path, context) : `“${part}”`;
  });
}

/** @param {string} text */
export const capitalised = (text) => text.charAt(0).toUpperCase() + text.slice(1);

/**
 * @param {unknown} error
 * @returns {Fault}
 */
export function faultOf(error) {
  const text = error instanceof Error ? error.message : String(error);
  if (!(error instanceof Refusal) || !error.field) return { text };
  const prefix = `${error.field}: `;
  return {
    field: fieldOf(error.field)?.path,
    text: text.startsWith(prefix) ? text.slice(prefix.length) : text,
  };
}

/**
 * @param {Fault} fault
 * @param {Context} context
 */
export const faultWords = ({ field, text }, context = {}) =>
  field ? [labelled(field, context), ": ", worded(text, context)] : worded(capitalised(text), context);

/** @param {Child[]} children */
export const alarm = (...children) => h("div", { class: "notice bad", role: "alert" }, ...children);

/**
 * Nothing, unless there is an error.
 * @param {unknown} error
 * @param {Context} [context]
 */
export const alertOf = (error, context) => error !== undefined && alarm(faultWords(faultOf(error), context));

/**
 * Draws what was fetched. A failure takes the place of this part alone, and can be tried again.
 * @template T
 * @param {import("./screen.js").Loading<T>} loading
 * @param {(value: T) => Child} draw
 */
export function whenLoaded({ value, error, retry }, draw) {
  if (error !== undefined) return alarm(faultWords(faultOf(error)), " ", button("Try again", retry));
  return value === undefined ? h("p", { class: "hint loading" }, "Loading…") : draw(value);
}
