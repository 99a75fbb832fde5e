// The kind of study, and the part that each column plays in it.

import { DESIGNS, labelOf } from "../labels.js";
import { get, set } from "../paths.js";
import { hasFewValues } from "./sheet.js";

/** @typedef {import("./sheet.js").Sheet} Sheet */

/** A role, where the request keeps it, and the only design that has it. */
export const ROLES = [
  { role: "treatment", path: ["treatments"], many: true, needed: true, logs: true },
  { role: "outcome", path: ["outcome"], needed: true, logs: true },
  { role: "instrument", path: ["design", "instruments"], many: true, needed: true, design: "instrument" },
  { role: "mediator", path: ["design", "mediators"], many: true, needed: true, design: "mediator" },
  { role: "covariate", path: ["covariates"], many: true },
  { role: "absorbed", path: ["fixed_effects"], many: true },
  { role: "weight", path: ["weight"] },
  { role: "count", path: ["count"] },
].map((role) => ({ ...role, field: role.path.join("."), label: labelOf(role.path.join(".")) }));

/**
 * @param {JobRequest} request
 * @param {Path} path
 */
export const holders = (request, path) => /** @type {string[]} */ ([get(request, path) ?? []].flat());

/** @param {JobRequest} request */
export const rolesOf = (request) =>
  ROLES.flatMap(({ role, path }) =>
    holders(request, path).map((name) => /** @type {[string, string]} */ ([name, role])),
  );

/**
 * Gives columns a role, or none. No other column changes.
 * @param {Draft} draft
 * @param {string[]} names
 * @param {string} role
 */
export function assign(draft, names, role) {
  draft.roles = draft.roles.filter(([name]) => !names.includes(name));
  if (role) for (const name of names) draft.roles.push([name, role]);
}

/**
 * The columns whose effect on the outcome the assumptions describe.
 * @param {JobRequest} request
 */
export const causes = ({ design, treatments }) =>
  design.type === "mediator" ? (design.mediators ?? []) : treatments;

/**
 * The columns that the design says have no direct effect.
 * @param {JobRequest} request
 */
export const excluded = (request) =>
  request.design.type === "mediator" ? request.treatments : holders(request, ["design", "instruments"]);

/** @param {Sheet} sheet */
export function study(sheet) {
  const { request, draft } = sheet;
  /** @type {[string | undefined, string][]} */
  const kinds = [[undefined, ""], ...Object.entries(DESIGNS).map(([type, [title]]) => pair(type, title))];
  const kind = sheet.choice({ path: ["design", "type"] }, kinds);
  if (!kind.value) sheet.faults.push({ field: "design.type", text: "choose one." });
  const graph = kind.value === "graph" ? graphText(sheet) : undefined;

  const offered = ROLES.filter(({ design }) => !design || design === kind.value);
  const roles = new Map(
    draft.roles.filter(([name, role]) => sheet.columns.has(name) && offered.some((one) => one.role === role)),
  );
  /** @type {import("./sheet.js").Control[]} */
  const logs = [];
  for (const { role, path, field, many, needed, logs: mayLog } of offered) {
    const names = [...roles.keys()].filter((name) => roles.get(name) === role);
    const variables = names.map((name) => {
      const column = sheet.columns.get(name);
      if (!mayLog || graph || !column || hasFewValues(column) || !((column.min ?? 0) > 0)) return name;
      const read = (/** @type {JobRequest} */ source) => holders(source, path).includes(`log(${name})`);
      const log = sheet.flag({ path: ["log", name], label: `Take the logarithm of ${name}`, read });
      logs.push(log);
      return log.value ? `log(${name})` : name;
    });
    if (names.length) set(request, path, many ? variables : variables[0]);
    const isKept = sheet.kept.some(([[start]]) => [field, "estimand"].includes(start));
    if (needed && !names.length && !isKept) sheet.faults.push({ field, text: "give this role to a column." });
    if (!many && names.length > 1)
      sheet.faults.push({
        field,
        text: `only one column can have this role, but ${names.join(" and ")} do.`,
      });
  }
  return { kind, graph, offered, roles, logs, clusters: clusters(sheet), counts: counts(sheet, roles) };
}

/**
 * @template T
 * @param {T} value
 * @param {string} label
 * @returns {[T, string]}
 */
export const pair = (value, label) => [value, label];

/** @param {Sheet} sheet */
function graphText(sheet) {
  const hint =
    "Name columns. A -> B: A causes B. A <-> B: they share a hidden cause. DAGitty and DOT work too.";
  const graph = sheet.text(
    { path: ["design", "graph"], placeholder: "Z -> X\nX -> Y\nX <-> Y", hint },
    "lines",
  );
  if (!graph.value?.trim()) sheet.faults.push({ field: graph.field, text: "write its arrows." });
  return graph;
}

/**
 * A cluster is not a role, since a covariate or a fixed effect is often the cluster too.
 * @param {Sheet} sheet
 */
function clusters(sheet) {
  /**
   * @param {number} index
   * @param {string} label
   * @param {string} none
   * @param {string} [taken]
   */
  function ask(index, label, none, taken) {
    const names = [...sheet.columns.keys()].filter((name) => name !== taken);
    const read = (/** @type {JobRequest} */ source) => holders(source, ["cluster"])[index];
    return sheet.choice({ path: ["cluster"], scope: String(index), label, read }, [
      [undefined, none],
      ...names.map((name) => pair(name, name)),
    ]);
  }
  const first = ask(0, "Cluster", "None: rows are independent");
  if (!first.value) return [first];
  const second = ask(1, "Second cluster", "None", first.value);
  sheet.request.cluster = second.value ? [first.value, second.value] : first.value;
  return [first, second];
}

/**
 * Asks about an unused column that looks like the counts of a table with one row for each pattern.
 * @param {Sheet} sheet
 * @param {Map<string, string>} roles
 */
function counts(sheet, roles) {
  const { rows, columns } = sheet.dataset;
  if (sheet.request.count || sheet.request.weight) return undefined;
  const column = columns.findLast((column) => {
    const { name, min, max, levels } = column;
    const isWhole = [min, max, ...(levels ?? [])].every(Number.isInteger);
    if (roles.has(name) || !isWhole || Number(min) < 0 || Number(max) < 2) return false;
    const others = columns.filter((other) => other !== column);
    if (!others.every(hasFewValues)) return false;
    const patterns = others.reduce((product, { distinct, missing }) => {
      return product * ((distinct ?? 1) + Math.sign(missing));
    }, 1);
    const isNamedSo = /^(n|counts?|freq|frequency)$/i.test(name);
    return rows <= patterns && (isNamedSo || 4 * rows >= patterns);
  });
  if (!column) return undefined;
  const declined = sheet.flag({ path: ["single rows", column.name], read: () => true });
  if (declined.value) return undefined;
  sheet.faults.push({ field: "count", text: `say whether ${column.name} counts the rows.` });
  return { name: column.name, declined };
}
