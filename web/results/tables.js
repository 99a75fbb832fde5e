// A result's figures: the headline, and the tables behind it.

import { badge, card, h, hint, table } from "../dom.js";
import { kindOf } from "../form/question.js";
import { range, shown } from "../numbers.js";
import { caseOf, figureOf, intervalName, leading, quantityOf, settingOf, versusOf } from "./words.js";

const MOST_HEADLINES = 4;

/**
 * What the interval lies around, if that is limited.
 * @param {Effect} effect
 */
function estimateOf({ status, bounds, interval }) {
  if (status !== "bounded" || !interval) return undefined;
  const figure = range(bounds, interval);
  return ` · ${figure.includes(" to ") ? "bounds" : "estimate"} ${figure}`;
}

/**
 * @param {JobRequest} request
 * @param {Result} result
 */
export function headline(request, result) {
  const { effects } = result;
  if (!effects.length) return undefined;
  const chosen =
    effects.length > MOST_HEADLINES ? effects.filter((effect) => effect === leading(effects)) : effects;
  const items = chosen.map((effect) => {
    const { figure, kind } = figureOf(request, effect);
    const among = chosen.length < effects.length && `one of ${effects.length} effects`;
    return h(
      "div",
      { class: `headline ${effect.status}` },
      h("p", {}, [caseOf(request, result, effect), among].filter(Boolean).join(" · ")),
      h("p", { class: "figure" }, figure),
      hint(badge(effect.status), " ", kind, estimateOf(effect)),
    );
  });
  return [h("p", { class: "quantity" }, quantityOf(request)), h("div", { class: "headlines" }, items)];
}

/**
 * @param {JobRequest} request
 * @param {Result} result
 */
export function effectTable(request, result) {
  const { effects } = result;
  const isSearch = effects.some(({ search, status }) => search ?? status === "attained");
  const versus = versusOf(request, result);
  const treatments = kindOf(request) === "slope" ? [] : Object.keys(effects[0].at);
  const status = (/** @type {Effect} */ effect) => {
    const remarks = [
      effect.outside_data && "outside the data",
      effect.sharp === false && "may not be sharp",
      Boolean(effect.drift_allowance?.lower || effect.drift_allowance?.upper) &&
        "widened for what the learners missed",
    ];
    return [badge(effect.status), h("span", { class: "hint" }, ` ${remarks.filter(Boolean).join(", ")}`)];
  };
  /** @type {([string, (effect: Effect) => Child] | false)[]} */
  const offered = [
    effects.some(({ group }) => group) && ["Group", ({ group }) => settingOf(group)],
    ...treatments.map((name) => column(`${name} set to`, ({ at }) => shown(at[name]))),
    Boolean(versus) && ["Compared with", () => versus],
    [isSearch ? "Attained" : "Bounds", ({ bounds, interval }) => range(bounds, interval)],
    !isSearch && [intervalName(request), ({ interval }) => h("strong", {}, range(interval))],
    ["Status", status],
  ];
  const columns = offered.filter((one) => one !== false);
  return [
    h("p", { class: "quantity" }, quantityOf(request)),
    hint(
      isSearch
        ? "A search found models that give these values. Other models may fit too, so these are not bounds."
        : "The bounds are what the data and assumptions allow. The interval adds sampling error, and is the figure to quote.",
    ),
    table(
      quantityOf(request),
      columns.map(([name]) => name),
      effects.map((effect) => columns.map(([, cell]) => cell(effect))),
    ),
  ];
}

/**
 * @param {string} name
 * @param {(effect: Effect) => Child} cell
 * @returns {[string, (effect: Effect) => Child]}
 */
const column = (name, cell) => [name, cell];

/**
 * A robust figure is missing when the instruments are too many for the rows or clusters.
 * @template T
 * @param {{robust?: T | null, classical?: T | null} | undefined} figures
 * @param {(figure: T) => string} words
 */
function robustOrClassical({ robust, classical } = {}, words) {
  if (robust !== null && robust !== undefined) return words(robust);
  return classical !== null && classical !== undefined ? `${words(classical)} (not robust)` : "not available";
}

/**
 * @param {JobRequest} request
 * @param {Result} result
 */
export function slopeTable(request, { comparisons: { ols, two_stage, first_stage_f, anderson_rubin } }) {
  if (!ols) return undefined;
  const slope = (/** @type {Schemas["Coefficient"] | undefined} */ found) =>
    found ? `${shown(found.estimate)} (${shown(found.std_error ?? "unknown")})` : "not available";
  const union = (/** @type {Span[]} */ spans) => spans.map((span) => range(span)).join(", or ") || "empty";
  /** @type {[string, ((name: string) => string) | undefined | null][]} */
  const offered = [
    ["Treatment", (name) => name],
    ["Ordinary regression", (name) => slope(ols[name])],
    ["2SLS", two_stage && ((name) => slope(two_stage[name]))],
    ["First-stage F", first_stage_f && ((name) => robustOrClassical(first_stage_f[name], shown))],
    ["Anderson-Rubin set", anderson_rubin && (() => robustOrClassical(anderson_rubin, union))],
  ];
  const columns = offered.filter(([, cell]) => cell);
  return card(
    "Straight-line slopes, for comparison",
    hint(`The change in ${request.outcome} for one more unit, with robust standard errors in brackets.`),
    table(
      "Slopes",
      columns.map(([name]) => name),
      Object.keys(ols).map((name) => columns.map(([, cell]) => cell?.(name))),
    ),
  );
}
