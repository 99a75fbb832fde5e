// The table in which each column is given its part in the request.

import { counted, h, shown, table } from "./dom.js";
import { own, select, slot } from "./fields.js";

/** A role, where the request keeps it, and the only design that has it. */
const ROLES = [
  { role: "treatment", label: "Treatment", path: ["treatments"], many: true },
  { role: "outcome", label: "Outcome", path: ["outcome"] },
  {
    role: "instrument",
    label: "Instrument",
    path: ["design", "instruments"],
    many: true,
    design: "instrument",
  },
  { role: "mediator", label: "Mediator", path: ["design", "mediators"], many: true, design: "mediator" },
  { role: "covariate", label: "Covariate", path: ["covariates"], many: true },
  { role: "weight", label: "Sampling weight", path: ["weight"] },
  { role: "count", label: "Count of rows", path: ["count"] },
  { role: "cluster", label: "Cluster", path: ["cluster"] },
];

/**
 * @param {JobRequest} request
 * @param {string[]} path
 */
const holders = (request, path) => /** @type {string[]} */ ([slot(request, ...path).get() ?? []].flat());

/**
 * @param {JobRequest} request
 * @param {string} name
 */
export const roleOf = (request, name) =>
  ROLES.find(({ path }) => holders(request, path).includes(name))?.role;

/**
 * The columns whose effect on the outcome the assumptions describe.
 * @param {JobRequest} request
 */
export const causes = (request) =>
  request.design.type === "mediator" ? (request.design.mediators ?? []) : request.treatments;

/**
 * The columns that the design says have no direct effect.
 * @param {JobRequest} request
 */
export const excluded = (request) =>
  request.design.type === "mediator" ? request.treatments : (request.design.instruments ?? []);

/**
 * @param {JobRequest} request
 * @param {string} name
 * @param {unknown} wanted
 */
function assign(request, name, wanted) {
  for (const { role, path, many } of ROLES) {
    const before = holders(request, path);
    const after = [...before.filter((holder) => holder !== name), ...(role === wanted ? [name] : [])];
    if (role === wanted || before.includes(name)) slot(request, ...path).set(many ? after : after.at(-1));
  }
}

/**
 * Drops whatever the request says of columns that have lost the role.
 * @param {JobRequest} request
 */
export function prune(request) {
  /** @type {[string[], string[]][]} */
  const places = [
    [["versus"], request.treatments],
    [["given"], request.covariates ?? []],
    [["assume", "monotone"], causes(request)],
    [["assume", "curvature"], causes(request)],
    [["assume", "max_slope"], causes(request)],
    [["assume", "direct_effect"], excluded(request)],
  ];
  for (const [path, names] of places) {
    const stale = Object.keys(slot(request, ...path).get() ?? {}).filter((name) => !names.includes(name));
    for (const name of stale) slot(request, ...path, name).set(undefined);
  }
  if (request.at?.some((at) => Object.keys(at).some((name) => !request.treatments.includes(name))))
    delete request.at;
  if (own(request.assume, "no_defiers") && request.design.type !== "instrument")
    slot(request, "assume", "no_defiers").set(undefined);
}

/** @param {Column} column */
function describe({ type, levels, distinct, min, max, missing }) {
  const values =
    levels && levels.length <= 4
      ? levels.map(shown).join(", ")
      : type === "numeric"
        ? `${shown(min ?? 0)} to ${shown(max ?? 0)}`
        : counted(distinct ?? 0, "label");
  return [values, missing > 0 && `${missing.toLocaleString("en")} missing`].filter(Boolean).join(" · ");
}

/**
 * @param {Dataset} dataset
 * @param {JobRequest} request
 * @param {() => void} changed
 */
export function roleTable(dataset, request, changed) {
  const offered = ROLES.filter(({ design }) => !design || design === request.design.type);
  /** @type {[unknown, string][]} */
  const choices = offered.map(({ role, label }) => [role, label]);
  const rows = dataset.columns.map((column) => {
    const set = (/** @type {unknown} */ role) => {
      assign(request, column.name, role);
      refresh();
      changed();
    };
    const control = select({ name: "role", get: () => roleOf(request, column.name), set }, [
      [undefined, "Not used"],
      ...choices,
    ]);
    control.ariaLabel = `Role of ${column.name}`;
    const about = h(
      "span",
      { class: column.problem ? "hint problem" : "hint" },
      column.problem ?? describe(column),
    );
    const element = h("tr", {}, h("th", { scope: "row" }, column.name, about), h("td", {}, control));
    return { name: column.name, control, element };
  });

  // Giving a role that only one column can hold takes it from another.
  function refresh() {
    for (const { name, control, element } of rows) {
      const role = roleOf(request, name);
      control.value = JSON.stringify(role) ?? "";
      element.className = role ?? "";
    }
  }
  refresh();

  const search = h("input", { type: "search", placeholder: "Find a column", "aria-label": "Find a column" });
  search.addEventListener("input", () => {
    for (const { name, element } of rows)
      element.hidden = !name.toLowerCase().includes(search.value.toLowerCase());
  });
  search.addEventListener("keydown", (event) => event.key === "Enter" && event.preventDefault());
  return [
    rows.length > 8 && search,
    table(
      "Columns",
      ["Column", "Role"],
      rows.map(({ element }) => element),
    ),
  ];
}
