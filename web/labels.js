// The page's name for each field of a request and for its values. Controls and messages share them.

import { shown } from "./numbers.js";
import { isObject } from "./paths.js";

/** `{}` stands for the column that the field is about. */
const FIELDS = new Map(
  Object.entries({
    dataset: "Data",
    design: "Kind of study",
    "design.instruments": "Instrument",
    "design.mediators": "Mediator",
    "design.graph": "Graph",
    "design.clusters": "Nodes of several columns",
    treatments: "Treatment",
    outcome: "Outcome",
    covariates: "Covariate",
    fixed_effects: "Fixed effect",
    weight: "Sampling weight",
    count: "Count of rows",
    cluster: "Cluster",
    estimand: "Estimate",
    "estimand.value": "Measure of the outcome",
    "estimand.population": "Whose effect",
    "estimand.scale": "Estimate",
    at: "Set {} to",
    versus: "Compared with {} at",
    given: "Only where {} is",
    by: "Separately for each",
    assume: "Assumptions",
    "assume.model": "Model of the instrument",
    "assume.rank_invariance": "The instrument never reorders individuals",
    "assume.homogeneous_effects": "Hidden causes do not change the effect",
    "assume.no_defiers": "No defiers",
    "assume.max_confounding": "Limit on hidden confounding",
    "assume.confounder_r2": "Share that a hidden cause explains",
    "assume.confounder_r2.outcome": "Share of the outcome that a hidden cause explains",
    "assume.confounder_r2.treatment": "Share of the treatment that a hidden cause explains",
    "assume.max_odds_ratio": "Limit on the odds ratio of treatment",
    "assume.missing_outcomes": "Missing outcomes",
    "assume.outcome_range": "Range of the outcome",
    "assume.response": "Shape of the response",
    "assume.monotone": "Direction of the effect of {}",
    "assume.curvature": "Bend in the effect of {}",
    "assume.max_slope": "Steepest effect of {}",
    "assume.max_curvature": "Limit on curvature in {}",
    "assume.direct_effect": "Direct effect of {}",
    "assume.tolerance": "Misfit allowed",
    confidence: "Confidence",
    method: "Method",
    seed: "Random seed",
    sensitivity: "Ladder and sensitivity",
    sheet: "Sheet",
    decimal: "Decimal mark",
    encoding: "Encoding",
    missing: "Codes for missing values",
    categorical: "Columns of labels",
    numeric: "Columns of numbers",
  }),
);

/** What `{}` is in a message that names no column. */
const UNNAMED = new Map([
  ["given", "a covariate"],
  ["assume.direct_effect", "an excluded column"],
]);

export const DESIGNS = {
  adjustment: ["Observational", "The covariates hold every common cause."],
  confounded: ["Observational, with hidden causes", "Some common causes were not measured."],
  instrument: ["With an instrument", "A lottery, an offer or a rule moves the treatment, and nothing else."],
  mediator: ["With a mediator", "The treatment acts on the outcome only through it."],
  graph: ["Any graph", "Your own arrows, with hidden causes where you fear them."],
};

export const POPULATIONS = {
  all: "Everyone",
  treated: "The treated",
  untreated: "The untreated",
  overlap: "Those who could have had either treatment",
  compliers: "Those whom the instrument moves (compliers)",
};

/** Values of fields, and parts of a result, that the service's messages name. */
export const TERMS = new Map(
  Object.entries({
    ...Object.fromEntries(Object.entries(DESIGNS).map(([type, [title]]) => [type, `“${title}”`])),
    ...Object.fromEntries(Object.entries(POPULATIONS).map(([name, title]) => [name, `“${title}”`])),
    auto: "“Automatic”",
    bounds: "“Bounds”",
    interval: "the interval",
    comparisons: "“Straight-line slopes”",
    ladder: "the ladder",
    outside_data: "“Figures”",
    search: "“Diagnostics”",
    positivity_gaps: "“Diagnostics”",
    diagnostics: "“Diagnostics”",
  }),
);

/**
 * The field that a path such as `at[2].dose` or `max_slope` lies in, and the rest of the path.
 * @param {string} path
 */
export function fieldOf(path) {
  const keys = path.replaceAll(/\[\d+\]/g, "").split(".");
  for (const whole of [keys, ["assume", ...keys], ["estimand", ...keys], ["design", ...keys]]) {
    for (let length = whole.length; length > whole.length - keys.length; length--) {
      const field = whole.slice(0, length).join(".");
      if (FIELDS.has(field)) return { field, rest: whole.slice(length).join("."), path: whole.join(".") };
    }
  }
  return undefined;
}

/** @param {string} path */
export function labelOf(path) {
  const { field = "", rest = "" } = fieldOf(path) ?? {};
  const column = rest || (UNNAMED.get(field) ?? "the treatment");
  return (FIELDS.get(field) ?? path).replace("{}", () => column);
}

/**
 * @param {Path} path
 * @param {unknown} value
 * @returns {string}
 */
export function valueWords(path, value) {
  const field = path.join(".");
  if (value === undefined || value === null)
    return field === "estimand.population" ? "Everyone" : "not stated";
  if (typeof value === "boolean") return value ? "yes" : "no";
  if (typeof value === "number") return shown(value);
  if (Array.isArray(value)) return value.map((item) => valueWords(path, item)).join(", ");
  if (!isObject(value)) {
    const term = ["design.type", "estimand.population"].includes(field) && TERMS.get(String(value));
    return term ? term.slice(1, -1) : String(value);
  }
  const parts = Object.entries(value).map(([key, item]) => {
    const words = valueWords([...path, key], item);
    return key === "type" ? words : `${key} ${words}`;
  });
  return parts.join("; ") || "the mean";
}
