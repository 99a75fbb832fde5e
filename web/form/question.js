// What to estimate: the quantity, for whom, and between which values of the treatments.

import { POPULATIONS } from "../labels.js";
import { shown, typed } from "../numbers.js";
import { get, set } from "../paths.js";
import { pair } from "./roles.js";
import { hasFewValues } from "./sheet.js";

/** @typedef {import("./sheet.js").Sheet} Sheet */
/** @typedef {import("./sheet.js").Control} Control */

/** @param {JobRequest} request */
export function kindOf({ estimand, versus }) {
  if (estimand && estimand.type !== "mean" && estimand.type !== "probability") return estimand.type;
  return estimand?.scale === "ratio" ? "ratio" : versus ? "difference" : "level";
}

/** @param {Level[]} levels */
const offering = (levels) => levels.map((level) => pair(level, shown(level)));

/** @param {Sheet} sheet */
export function question(sheet) {
  const { request } = sheet;
  const outcome = request.outcome ?? "the outcome";
  const levels = sheet.levelsOf(request.outcome);
  const isLabels = sheet.columnOf(request.outcome)?.type === "categorical";
  const hasSlope =
    request.treatments.length === 1 && sheet.columnOf(request.treatments[0])?.type === "numeric" && !isLabels;

  const kind = sheet.choice({ path: ["estimand"], read: kindOf }, [
    ["difference", "The effect of a change, as a difference"],
    ["ratio", "The effect of a change, as a ratio"],
    ...(hasSlope ? [pair("slope", "The effect of one more unit")] : []),
    ["level", `The level of ${outcome} under each treatment`],
    levels
      ? ["benefit", "The share who reach a value only if treated"]
      : ["effect_variance", "How much effects vary between individuals"],
  ]);
  const isOfMeans = ["difference", "ratio", "level"].includes(kind.value ?? "");

  const hasMean = isOfMeans && !isLabels;
  const measure =
    levels &&
    (isOfMeans || kind.value === "benefit") &&
    sheet.choice({ path: ["estimand", "value"], scope: outcome }, [
      ...(hasMean ? [pair(undefined, `The mean of ${outcome}`)] : []),
      ...levels
        .toReversed()
        .map((level) => pair(level, `The probability that ${outcome} is ${shown(level)}`)),
    ]);
  const type = !isOfMeans ? kind.value : measure && measure.value !== undefined ? "probability" : "mean";
  set(request, ["estimand", "type"], type);
  if (kind.value === "ratio") set(request, ["estimand", "scale"], "ratio");

  const whose = (isOfMeans || kind.value === "slope") && population(sheet, kind.value);
  const doses = kind.value === "slope" ? [] : interventions(sheet, kind.value !== "level");
  return { main: [kind, whose, measure], doses, subgroups: subgroups(sheet) };
}

/**
 * @param {Sheet} sheet
 * @param {string | undefined} kind
 */
function population(sheet, kind) {
  const { design, treatments } = sheet.request;
  if (design.type === "mediator" || treatments.length > 1) return undefined;
  /** @type {(keyof POPULATIONS)[]} */
  const offered = [];
  if (design.type === "instrument" || design.type === "graph") offered.push("compliers");
  const hasArms = sheet.levelsOf(treatments[0]) && (kind === "difference" || kind === "ratio");
  if (design.type !== "instrument" && hasArms) offered.push("treated", "untreated");
  if (design.type !== "instrument" && (hasArms || kind === "slope")) offered.push("overlap");
  if (!offered.length) return undefined;
  // An instrument gives a ratio only among compliers.
  const everyone = design.type === "instrument" && kind === "ratio" ? [] : [pair(undefined, POPULATIONS.all)];
  return sheet.choice({ path: ["estimand", "population"] }, [
    ...everyone,
    ...offered.map((name) => pair(name, POPULATIONS[name])),
  ]);
}

/**
 * For each treatment, the values that it is set to and the one that it is compared with.
 * @param {Sheet} sheet
 * @param {boolean} isContrast
 */
function interventions(sheet, isContrast) {
  const { request } = sheet;
  // A treatment that `versus` leaves out stays at its mean.
  if (isContrast) request.versus = {};
  /** @type {Record<string, Level>[]} */
  let grid = [{}];
  const controls = request.treatments.map((name, index) => {
    const [levels, column] = [sheet.levelsOf(name), sheet.columns.get(name)];
    const stated = (/** @type {JobRequest} */ source) =>
      [...new Set(source.at?.map((at) => get(at, [name])))].filter((value) => value !== undefined);
    const [path, against] = [
      ["at", name],
      ["versus", name],
    ];
    let at, versus;
    if (levels) {
      const each = pair(undefined, isContrast ? "Each other value" : "Each of its values");
      at = sheet.choice({ path, read: (source) => stated(source)[0] }, [each, ...offering(levels)]);
      versus = isContrast && sheet.choice({ path: against }, offering(levels));
    } else if (column?.type === "categorical") {
      at = sheet.text({ path, placeholder: "A label", read: (source) => stated(source)[0] });
      versus = isContrast && sheet.text({ path: against, placeholder: "Another label" });
    } else {
      const hint = column && `One or several. The data run from ${ends(column)}.`;
      at = sheet.numbers({
        path,
        hint,
        placeholder: index ? "Its mean" : "A grid over its range",
        read: stated,
      });
      versus = isContrast && sheet.number({ path: against, placeholder: "Its mean" });
    }
    let values = /** @type {Level[]} */ ([at.value ?? []].flat()).filter((value) => value !== "");
    // Categories have no mean to stay at, so beside other treatments they are spelt out.
    if (!values.length && levels && request.treatments.length > 1) values = levels;
    if (values.length) grid = grid.flatMap((point) => values.map((value) => ({ ...point, [name]: value })));
    return [at, versus];
  });
  if (Object.keys(grid[0]).length) request.at = grid;
  return controls;
}

/** @param {Column} column */
const ends = ({ min, max }) => [min, max].map((end) => typed(Number(shown(end ?? 0)))).join(" to ");

/** @param {Sheet} sheet */
function subgroups(sheet) {
  const { request } = sheet;
  const asked = [...request.treatments, request.outcome].map((name) => sheet.columnOf(name));
  const splitters = sheet.dataset.columns.filter((column) => !asked.includes(column));
  const by = sheet.choice({ path: ["by"] }, [
    [undefined, "No subgroups"],
    ...splitters.map((column) =>
      pair(column.name, hasFewValues(column) ? `value of ${column.name}` : `quartile of ${column.name}`),
    ),
  ]);

  const choices = (request.covariates ?? []).flatMap((name) =>
    (sheet.levelsOf(name) ?? []).map((level) => pair({ [name]: level }, `${name} is ${shown(level)}`)),
  );
  const about = { path: ["given"], label: "Only where" };
  return [by, choices.length > 0 && sheet.choice(about, [[undefined, "No restriction"], ...choices])];
}
