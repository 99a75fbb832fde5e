// What the user is willing to believe. Each is asked only of the studies that can use it.

import { labelOf } from "../labels.js";
import { counted, typed } from "../numbers.js";
import { get, set } from "../paths.js";
import { causes, excluded, pair } from "./roles.js";

/** @typedef {import("./sheet.js").Sheet} Sheet */

const NOT_NEGATIVE = { least: 0 };
const MODELS = ["rank_invariance", "homogeneous_effects"];

/**
 * @param {Path} path Inside `assume`.
 * @param {string} hint
 * @param {string} [scope]
 */
const optional = (path, hint, scope) => ({
  path: ["assume", ...path],
  hint,
  scope,
  placeholder: "Not stated",
});

/** @param {Sheet} sheet */
export function assumptions(sheet) {
  const { design, estimand, treatments } = sheet.request;
  const isOfCompliers = get(estimand, ["population"]) === "compliers";
  const isOpen = design.type !== "adjustment" && !isOfCompliers;
  const isFewValued = treatments.length === 1 && Boolean(sheet.levelsOf(treatments[0]));
  const hasInstrument = isOpen && design.type === "instrument";
  const noDefiers = {
    path: ["assume", "no_defiers"],
    hint: "Raising the instrument lowers nobody's treatment.",
  };
  return {
    main: [
      hasInstrument && model(sheet),
      isOpen && confounding(sheet),
      ...(design.type === "confounded" ? hiddenCause(sheet) : []),
      missingOutcomes(sheet),
      hasInstrument && isFewValued && sheet.flag(noDefiers),
    ],
    shape: [...outcomeRange(sheet), !isOfCompliers && response(sheet), ...(isOpen ? shape(sheet) : [])],
    doubts: [
      ...(design.type === "adjustment" || (isOpen && design.type === "graph") ? hiddenCause(sheet) : []),
      ...(isOpen ? doubts(sheet) : []),
    ],
    settings: settings(sheet),
  };
}

/** @param {Sheet} sheet */
function model(sheet) {
  const read = (/** @type {JobRequest} */ { assume }) => MODELS.find((name) => get(assume, [name]));
  const control = sheet.choice({ path: ["assume", "model"], read }, [
    [undefined, "Either of the two standard models"],
    ...MODELS.map((name) => pair(name, labelOf(`assume.${name}`))),
  ]);
  if (control.value) set(sheet.request, ["assume", control.value], true);
  return control;
}

/** @param {Sheet} sheet */
function confounding(sheet) {
  const hint = `How far hidden causes spread ${sheet.request.outcome ?? "the outcome"}, in its standard deviations.`;
  return sheet.number(optional(["max_confounding"], hint), NOT_NEGATIVE);
}

/**
 * The strength of a hidden cause, in the units of the literature.
 * @param {Sheet} sheet
 */
function hiddenCause(sheet) {
  const { treatments } = sheet.request;
  if (treatments.length > 1) return [];
  const shares = ["outcome", "treatment"].map((side) =>
    sheet.number(optional(["confounder_r2", side], `A partial R², such as ${typed(0.05)}.`), {
      least: 0,
      most: 1,
    }),
  );
  const blank = shares.filter(({ value, fault }) => value === undefined && !fault);
  if (blank.length === 1) sheet.reject(blank[0], "Give both shares, or neither.");
  const odds = optional(["max_odds_ratio"], "The most that a hidden cause multiplies the odds, such as 2.");
  return [sheet.levelsOf(treatments[0])?.length === 2 && sheet.number(odds, { least: 1 }), ...shares];
}

/** @param {Sheet} sheet */
function missingOutcomes(sheet) {
  const column = sheet.columnOf(sheet.request.outcome);
  if (!column?.missing) return undefined;
  const hint = `${column.name} is missing in ${counted(column.missing, "row")}.`;
  return sheet.choice({ path: ["assume", "missing_outcomes"], hint }, [
    [undefined, "are missing at random"],
    ["monotone", "depend on the treatment, in one direction"],
    ["anything", "could be anything"],
  ]);
}

/** @param {Sheet} sheet */
function outcomeRange(sheet) {
  const { outcome } = sheet.request;
  if (sheet.columnOf(outcome)?.type === "categorical") return [];
  const path = ["assume", "outcome_range"];
  const ends = ["least", "greatest"].map((end, index) =>
    sheet.number({
      path,
      scope: `${end} ${outcome}`,
      label: `${labelOf(path.join("."))}: ${end}`,
      placeholder: "No limit",
      read: (source) => get(source, [...path, String(index)]),
    }),
  );
  const values = ends.map(({ value }) => value ?? null);
  if (values.some((value) => value !== null)) set(sheet.request, path, values);
  return ends;
}

/** @param {Sheet} sheet */
const orderedCauses = (sheet) =>
  causes(sheet.request).filter((name) => sheet.columnOf(name)?.type === "numeric");

/** @param {Sheet} sheet */
const curvedCauses = (sheet) =>
  orderedCauses(sheet).filter((name) => (sheet.levelsOf(name)?.length ?? Infinity) > 2);

/** @param {Sheet} sheet */
const response = (sheet) =>
  curvedCauses(sheet).length > 0 &&
  sheet.choice({ path: ["assume", "response"] }, [
    [undefined, "Chosen from the data"],
    [{ type: "polynomial", degree: 1 }, "A straight line"],
    [{ type: "polynomial", degree: 2 }, "A parabola"],
    [{ type: "polynomial", degree: 3 }, "A cubic"],
    [{ type: "spline", knots: 5 }, "Any smooth curve (a spline)"],
  ]);

/** @param {Sheet} sheet */
function shape(sheet) {
  const outcome = sheet.request.outcome ?? "the outcome";
  const directions = orderedCauses(sheet).map((name) =>
    sheet.choice({ path: ["assume", "monotone", name], scope: outcome }, [
      [undefined, `More may raise or lower ${outcome}`],
      ["increasing", `More never lowers ${outcome}`],
      ["decreasing", `More never raises ${outcome}`],
    ]),
  );
  const bends = curvedCauses(sheet).flatMap((name) => [
    sheet.choice({ path: ["assume", "curvature", name], scope: outcome }, [
      [undefined, "Either way"],
      ["concave", "The slope only falls (diminishing returns)"],
      ["convex", "The slope only rises (increasing returns)"],
    ]),
    sheet.number(
      optional(["max_slope", name], `In units of ${outcome}, for one more unit.`, outcome),
      NOT_NEGATIVE,
    ),
    sheet.request.design.type === "instrument" &&
      sheet.number(
        optional(["max_curvature", name], "The root mean square of the second derivative.", outcome),
        NOT_NEGATIVE,
      ),
  ]);
  return [...directions, ...bends];
}

/** @param {Sheet} sheet */
function doubts(sheet) {
  const outcome = sheet.request.outcome ?? "the outcome";
  const hint = `The most that one unit moves ${outcome} by another path.`;
  return [
    ...excluded(sheet.request).map((name) =>
      sheet.number(optional(["direct_effect", name], hint, outcome), NOT_NEGATIVE),
    ),
    sheet.number(optional(["tolerance"], `In standard deviations of ${outcome}.`), NOT_NEGATIVE),
  ];
}

/** @param {Sheet} sheet */
const settings = (sheet) => [
  sheet.number({ path: ["confidence"], placeholder: typed(0.95) }, { least: 0.5, most: 0.9999 }),
  sheet.choice({ path: ["method"] }, [
    [undefined, "Automatic"],
    [{ type: "convex" }, "Convex: solved to its optimum"],
    [{ type: "discrete" }, "Discrete: for categories"],
    [{ type: "neural" }, "Neural: a slow local search"],
    [{ type: "generative" }, "Generative: a search on any graph"],
  ]),
  sheet.number({ path: ["seed"], placeholder: "0" }, { least: 0, whole: true }),
];
