// What to estimate: the quantity, the interventions and the subgroup.

import { fill, h, shown } from "./dom.js";
import { field, number, numbers, own, select, slot } from "./fields.js";

/** @typedef {import("./fields.js").Slot} Slot */

/**
 * The values of a column that can be taken as categories.
 * @param {Dataset} dataset
 * @param {string | undefined} name
 */
export function levelsOf(dataset, name) {
  const column = dataset.columns.find((column) => column.name === name);
  return column?.levels && (column.type === "categorical" || column.levels.length <= 10)
    ? column.levels
    : undefined;
}

/**
 * @param {Slot} place
 * @param {Level[] | undefined} levels
 * @param {string} blank
 */
function value(place, levels, blank) {
  if (!levels) return number(place, { placeholder: blank });
  /** @type {[unknown, string][]} */
  const choices = levels.map((level) => [level, shown(level)]);
  return select(place, [[undefined, blank], ...choices]);
}

/**
 * The values that one treatment takes in `at`. Setting them makes `at` every combination.
 * @param {JobRequest} request
 * @param {string} name
 * @returns {Slot}
 */
function doses(request, name) {
  const valuesOf = (/** @type {string} */ treatment) =>
    [...new Set(request.at?.map((at) => own(at, treatment)))].filter((value) => value !== undefined);
  function set(/** @type {unknown} */ wanted) {
    /** @type {object[]} */
    let grid = [{}];
    for (const treatment of request.treatments) {
      const values = treatment === name ? [wanted ?? []].flat() : valuesOf(treatment);
      if (values.length) grid = grid.flatMap((at) => values.map((value) => ({ ...at, [treatment]: value })));
    }
    slot(request, "at").set(Object.keys(grid[0]).length ? grid : undefined);
  }
  return { name: "at", get: () => (valuesOf(name).length > 1 ? valuesOf(name) : valuesOf(name)[0]), set };
}

/**
 * @param {Dataset} dataset
 * @param {JobRequest} request
 */
function estimand(dataset, request) {
  const outcome = request.outcome ?? "the outcome";
  const levels = levelsOf(dataset, request.outcome);
  const which = h("div", { class: "field" });
  const needsValue = () => ["probability", "benefit"].includes(request.estimand?.type ?? "");
  function refresh() {
    which.hidden = !needsValue();
    fill(
      which,
      needsValue() &&
        field(`Value of ${outcome}`, value(slot(request, "estimand", "value"), levels, "Choose…")),
    );
  }
  function set(/** @type {unknown} */ type) {
    request.estimand = { type: String(type) };
    if (needsValue()) request.estimand.value = levels?.at(-1);
    refresh();
  }
  refresh();
  /** @type {[unknown, string][]} */
  const choices = levels
    ? [
        ["probability", "The probability of one value"],
        ["benefit", "The share who reach a value only if treated"],
      ]
    : [["effect_variance", "How much effects vary between individuals"]];
  const kind = { name: "estimand", get: () => request.estimand?.type ?? "mean", set };
  return [field("Estimate", select(kind, [["mean", `The mean of ${outcome}`], ...choices])), which];
}

/**
 * @param {Dataset} dataset
 * @param {JobRequest} request
 */
export function question(dataset, request) {
  const subgroups = (request.covariates ?? []).filter(
    (name) => levelsOf(dataset, name) || own(request.given, name) !== undefined,
  );
  return [
    h("div", { class: "fields" }, estimand(dataset, request)),
    request.treatments.map((name, index) => {
      const levels = levelsOf(dataset, name);
      const at = levels
        ? value(doses(request, name), levels, "Each of its values")
        : numbers(doses(request, name), index ? "Its mean" : "A grid over its range");
      return h(
        "div",
        { class: "fields" },
        field(`When ${name} is set to`, at),
        field(`Compared with ${name} set to`, value(slot(request, "versus", name), levels, "No comparison")),
      );
    }),
    subgroups.length > 0 &&
      h(
        "div",
        { class: "fields" },
        subgroups.map((name) =>
          field(
            `Among those whose ${name} is`,
            value(slot(request, "given", name), levelsOf(dataset, name), "Anything"),
          ),
        ),
      ),
  ];
}
