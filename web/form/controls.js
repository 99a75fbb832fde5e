// Draws controls. They hold nothing themselves: each shows an answer of the draft and edits it.

import { folded, h } from "../dom.js";
import { edit } from "./draft.js";

/** @typedef {import("./sheet.js").Control} Control */
/** @typedef {(Control | false | undefined)[]} Controls */
/** @typedef {(field: string) => boolean} Marked Whether a field's control is to be highlighted. */

/** @param {Event} event */
export const inputOf = (event) => /** @type {HTMLInputElement} */ (event.currentTarget);

/**
 * @param {Control} control
 * @param {unknown} value
 */
export const answer = (control, value) => edit((draft) => (draft.answers[control.key] = value));

/**
 * @param {string} label
 * @param {Child} input
 * @param {Child} [note]
 * @param {string} [key]
 */
export const field = (label, input, note, key = label) =>
  h("div", { class: "field", key }, h("label", { class: "field" }, label, input), note);

/**
 * @param {Control} control
 * @param {Marked} marked
 */
export function drawControl(control, marked) {
  const { kind, key, label, hint, fault, placeholder, choices = [] } = control;
  const id = encodeURIComponent(key);
  const note = (fault ?? hint) && h("span", { id, class: fault ? "hint problem" : "hint" }, fault ?? hint);
  const shared = {
    name: control.field,
    "aria-invalid": Boolean(fault) || marked(control.field),
    "aria-describedby": note ? id : undefined,
  };
  if (kind === "flag") {
    const onChange = (/** @type {Event} */ event) => answer(control, inputOf(event).checked);
    const box = h("input", { ...shared, type: "checkbox", checked: Boolean(control.value), onChange });
    return h("div", { class: "field", key }, h("label", { class: "check" }, box, label), note);
  }
  if (kind === "choice") {
    const value = choices.findIndex(([value]) => value === control.value);
    const onChange = (/** @type {Event} */ event) =>
      answer(control, choices[Number(inputOf(event).value)][0]);
    const options = choices.map(([, text], index) => h("option", { value: index }, text));
    return field(label, h("select", { ...shared, value, onChange }, options), note, key);
  }
  const typing = {
    ...shared,
    placeholder,
    value: String(control.answer ?? ""),
    autocomplete: "off",
    spellcheck: false,
    onInput: (/** @type {Event} */ event) => answer(control, inputOf(event).value),
  };
  return field(
    label,
    kind === "lines" ? h("textarea", { ...typing, rows: 4 }) : h("input", typing),
    note,
    key,
  );
}

/** @param {Controls} controls */
const visible = (controls) => controls.flatMap((control) => (control && !control.hidden ? [control] : []));

/**
 * @param {Controls} controls
 * @param {Marked} marked
 */
export const fields = (controls, marked) =>
  h(
    "div",
    { class: "fields" },
    visible(controls).map((control) => drawControl(control, marked)),
  );

/**
 * A fold starts open if it holds an answer, and its title always counts them.
 * @param {string} title
 * @param {Controls} controls
 * @param {Marked} marked
 */
export function foldedFields(title, controls, marked) {
  const stated = visible(controls).filter(({ value, fault }) => value !== undefined || fault).length;
  const tally = stated > 0 && h("span", { class: "badge" }, `${stated} stated`);
  return visible(controls).length > 0 && folded({ title, tally, open: stated > 0 }, fields(controls, marked));
}
