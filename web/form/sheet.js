// Builds a request and its controls together, so that the request holds only what a control shows.

import { labelOf } from "../labels.js";
import { faultOf } from "../messages.js";
import { parseNumber, parseNumbers, typed } from "../numbers.js";
import { differences, get, isUnder, set } from "../paths.js";

/**
 * @typedef {object} About
 * @property {Path} path Its place in the request.
 * @property {string} [label] By default, the field's own.
 * @property {string} [hint]
 * @property {string} [placeholder]
 * @property {string} [scope] Keeps its answer apart, such as by the column whose units it has.
 * @property {(request: JobRequest) => unknown} [read] Finds the value, for a control whose caller writes it.
 */

/**
 * @template [T=unknown]
 * @typedef {About & {
 *   kind: "choice" | "text" | "lines" | "flag", key: string, field: string, label: string, answer: unknown,
 *   value?: T, choices?: [T, string][], fault?: string, hidden: boolean }} Control
 */

export class Sheet {
  /** @type {Control[]} */
  controls = [];
  /** @type {Fault[]} */
  faults = [];

  /**
   * @param {Draft} draft
   * @param {Dataset} dataset
   * @param {JobRequest} [source] A request to fill the draft's answers from.
   */
  constructor(draft, dataset, source) {
    this.draft = draft;
    this.dataset = dataset;
    this.source = source;
    this.columns = new Map(dataset.columns.map((column) => [column.name, column]));
    /** @type {JobRequest} */
    this.request = {
      dataset: dataset.id,
      design: { type: "confounded" },
      treatments: [],
      estimand: { type: "mean" },
      assume: {},
    };
    /** The settings of an earlier job that are still ticked. They take the place of their controls. */
    this.kept = draft.carried.filter(([path]) => draft.answers[keyOf({ path, scope: "kept" })] !== false);
  }

  /**
   * @template T
   * @param {Control["kind"]} kind
   * @param {About} about
   * @param {(value: unknown) => unknown} toAnswer
   * @param {(answer: unknown) => T | undefined} toValue Throws what is wrong with the answer.
   */
  #ask(kind, about, toAnswer, toValue) {
    const { path, read } = about;
    const [key, field] = [keyOf(about), path.join(".")];
    if (this.source) this.draft.answers[key] = toAnswer(read ? read(this.source) : get(this.source, path));
    const hidden = about.scope !== "kept" && this.kept.some(([start]) => isUnder(path, start));
    /** @type {Control<T>} */
    const control = {
      label: labelOf(field),
      ...about,
      kind,
      key,
      field,
      answer: this.draft.answers[key],
      hidden,
    };
    try {
      control.value = toValue(control.answer);
    } catch (error) {
      if (!hidden) this.reject(control, faultOf(error).text);
    }
    if (!read) set(this.request, path, control.value);
    this.controls.push(control);
    return control;
  }

  /**
   * @param {Control} control
   * @param {string} text
   */
  reject(control, text) {
    control.fault = text;
    this.faults.push({ field: control.field, text });
  }

  /**
   * The first choice stands for any answer that is not among them.
   * @template T
   * @param {About} about
   * @param {[T, string][]} choices
   */
  choice(about, choices) {
    const chosen = (/** @type {unknown} */ answer) =>
      (choices.find(([value]) => !differences(value, answer).length) ?? choices[0])[0];
    const control = this.#ask("choice", about, (value) => value, chosen);
    return Object.assign(control, { choices });
  }

  /**
   * @param {About} about
   * @param {{least?: number, most?: number, whole?: boolean}} limits
   */
  number(about, { least = -Infinity, most = Infinity, whole = false } = {}) {
    const toAnswer = (/** @type {unknown} */ value) => (typeof value === "number" ? typed(value) : "");
    return this.#ask("text", about, toAnswer, (answer = "") => {
      if (!String(answer).trim()) return undefined;
      const value = parseNumber(String(answer));
      if (value < least) throw new Error(`It must be at least ${typed(least)}.`);
      if (value > most) throw new Error(`It must be at most ${typed(most)}.`);
      if (whole && !Number.isSafeInteger(value)) throw new Error("It must be a whole number.");
      return value;
    });
  }

  /** @param {About} about */
  numbers(about) {
    return this.#ask("text", about, typed, (answer = "") => parseNumbers(String(answer)));
  }

  /**
   * @param {About} about
   * @param {"text" | "lines"} kind
   */
  text(about, kind = "text") {
    const toValue = (/** @type {unknown} */ answer) => String(answer ?? "");
    return this.#ask(kind, about, toValue, toValue);
  }

  /** @param {About} about */
  flag(about, usually = false) {
    return this.#ask("flag", about, Boolean, (answer = usually) => (answer ? true : undefined));
  }

  /**
   * The column that a variable, such as `log(wage)`, is made from.
   * @param {string | null} [variable]
   */
  columnOf(variable) {
    if (!variable) return undefined;
    return this.columns.get(variable) ?? this.columns.get(/^log\((.*)\)$/s.exec(variable)?.[1] ?? "");
  }

  /**
   * The values of a variable that can be taken as categories.
   * @param {string | null} [variable]
   */
  levelsOf(variable) {
    const column = this.columns.get(variable ?? "");
    return (column && hasFewValues(column) && column.levels) || undefined;
  }
}

/** @param {Column} column */
export const hasFewValues = ({ type, distinct }) => type === "categorical" || (distinct ?? Infinity) <= 10;

/** @param {Pick<About, "path" | "scope">} about */
export const keyOf = ({ path, scope }) => JSON.stringify([path, scope]);
