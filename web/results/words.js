// Names for a job, for what it estimates and for each of its figures.

import { kindOf } from "../form/question.js";
import { POPULATIONS, labelOf, valueWords } from "../labels.js";
import { capitalised } from "../messages.js";
import { range, shown } from "../numbers.js";
import { canonical, differences, get, isObject } from "../paths.js";

/** @param {JobRequest} request */
export const titleOf = ({ treatments, outcome }) =>
  outcome
    ? `Effect of ${treatments.join(", ")} on ${outcome}`
    : `Distribution when ${treatments.join(", ")} is set`;

/**
 * A name for a download that says what it is.
 * @param {JobRequest} request
 * @param {string} ending
 */
export function fileName(request, ending) {
  const words =
    titleOf(request)
      .toLowerCase()
      .match(/[\p{L}\p{N}]+/gu) ?? [];
  return `${words.join("-").slice(0, 80)}-${ending}`;
}

/** @param {JobRequest} request */
export const intervalName = ({ confidence = 0.95 }) => `${shown(100 * confidence)}% interval`;

/**
 * The effect that stands for several, as it does in the service's ladder.
 * @param {Effect[]} effects
 */
export const leading = (effects) => effects.findLast(({ bounds }) => bounds) ?? effects.at(-1);

/** @param {unknown} values By column. */
export const settingOf = (values) =>
  Object.entries(isObject(values) ? values : {})
    .map(([name, value]) => `${name} = ${shown(/** @type {Level} */ (value))}`)
    .join(", ");

/**
 * What the figures are, such as "Change in the mean of wage, among the treated".
 * @param {JobRequest} request
 */
export function quantityOf(request) {
  const { estimand, outcome, treatments, given } = request;
  const value = estimand && "value" in estimand ? shown(estimand.value) : undefined;
  const measure =
    value === undefined ? `the mean of ${outcome}` : `the probability that ${outcome} is ${value}`;
  const quantity = {
    level: measure,
    difference: `change in ${measure}`,
    ratio: `factor by which ${measure} changes`,
    slope: `change in ${measure} for one more unit of ${treatments[0]}`,
    benefit: `share whose ${outcome} is ${value} only after the change`,
    effect_variance: `variance of individuals' effects on ${outcome}`,
    distribution: "distribution",
  }[kindOf(request)];
  const population = estimand && "population" in estimand ? estimand.population : undefined;
  const among = population && population !== "all" && `among ${POPULATIONS[population].toLowerCase()}`;
  return capitalised([quantity, among, given && `where ${settingOf(given)}`].filter(Boolean).join(", "));
}

/**
 * The comparison as the service made it, with any mean filled in.
 * @param {JobRequest} request
 * @param {Result} result
 */
export const versusOf = (request, result) => settingOf(get(result.settings, ["versus"]) ?? request.versus);

/**
 * Which effect this is, such as "dose = 2 against dose = 0".
 * @param {JobRequest} request
 * @param {Result} result
 * @param {Effect} effect
 */
export function caseOf(request, result, effect) {
  const versus = versusOf(request, result);
  const change = kindOf(request) !== "slope" && settingOf(effect.at) + (versus && ` against ${versus}`);
  return [change, effect.group && `where ${settingOf(effect.group)}`].filter(Boolean).join(", ");
}

/**
 * The one figure to quote, and what kind of figure it is.
 * @param {JobRequest} request
 * @param {Effect} effect
 */
export function figureOf(request, { status, bounds, interval, search }) {
  if (status === "rejected") return { figure: "No bounds", kind: "The data refute the assumptions" };
  if (status === "unconverged") return { figure: "No bounds", kind: "The solver gave up" };
  if (status === "attained")
    return { figure: range(bounds), kind: "Reached by a search; the bounds may be wider" };
  const quoted = interval ?? bounds;
  if ((status === "unbounded" && search) || (quoted?.lower ?? quoted?.upper ?? null) === null)
    return { figure: "Not limited", kind: "These data and assumptions allow any value" };
  return { figure: range(quoted), kind: interval ? intervalName(request) : "Bounds, without sampling error" };
}

/**
 * Each setting in which two requests differ, as its label and its two values.
 * @param {JobRequest[]} requests
 */
export function changesBetween(...requests) {
  const [a, b] = requests.map((request) => ({ ...canonical(request), dataset: "" }));
  return differences(a, b).map((path) => ({
    label: labelOf(path.join(".")),
    values: [a, b].map((request) => valueWords(path, get(request, path))),
  }));
}
