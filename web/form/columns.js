// The list in which columns are given their roles, one at a time or many at once.

import { actions, button, h, hint } from "../dom.js";
import { worded } from "../messages.js";
import { counted, shown } from "../numbers.js";
import { redraw } from "../screen.js";
import { answer, inputOf } from "./controls.js";
import { edit } from "./draft.js";
import { assign } from "./roles.js";

/** @typedef {import("./form.js").Form} Form */
/** @typedef {import("./controls.js").Marked} Marked */

/** Unused columns beyond these are found by searching. */
const MOST_LISTED = 90;
/** With no more columns than these, searching and ticking would save nothing. */
const FEW = 6;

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

export class ColumnList {
  #search = "";
  /** @type {Set<string>} */
  #ticked = new Set();
  #lastTicked = "";

  /**
   * @param {Form} form
   * @param {Marked} marked
   */
  draw(form, marked) {
    const { columns } = form.dataset;
    const isLong = columns.length > FEW;
    const wanted = isLong ? this.#search.toLowerCase() : "";
    const found = columns.filter(({ name }) => name.toLowerCase().includes(wanted));
    const listed = found.filter(({ name }, index) => index < MOST_LISTED || form.study.roles.has(name));
    const names = listed.map(({ name }) => name);
    const items = listed.map((column) =>
      item(column, form, marked, isLong && this.#tickBox(column.name, names)),
    );
    return h(
      "div",
      { class: "stack" },
      isLong && this.#tools(form, found),
      h("div", { class: "columns", role: "group", "aria-label": "Columns" }, items),
      found.length > listed.length &&
        hint(`Search to see ${counted(found.length - listed.length, "more column")}.`),
      isLong && this.#forTicked(form),
    );
  }

  /**
   * With Shift, a click ticks every column since the last one.
   * @param {string} name
   * @param {string[]} names
   */
  #tickBox(name, names) {
    const onClick = (/** @type {MouseEvent} */ event) => {
      const from = event.shiftKey && names.includes(this.#lastTicked) ? this.#lastTicked : name;
      const [first, last] = [names.indexOf(from), names.indexOf(name)].sort((a, b) => a - b);
      for (const each of names.slice(first, last + 1))
        this.#ticked[inputOf(event).checked ? "add" : "delete"](each);
      this.#lastTicked = name;
      redraw();
    };
    return h("input", {
      type: "checkbox",
      "aria-label": `Tick ${name}`,
      checked: this.#ticked.has(name),
      onClick,
    });
  }

  /**
   * @param {Form} form
   * @param {Column[]} found
   */
  #tools({ study }, found) {
    const unused = found.filter(({ name, problem }) => !study.roles.has(name) && !problem);
    const search = h("input", {
      type: "search",
      placeholder: "Find columns",
      "aria-label": "Find columns",
      value: this.#search,
      onInput: (event) => ((this.#search = inputOf(event).value), redraw()),
      onKeyDown: (event) => event.key === "Enter" && event.preventDefault(),
    });
    const tickAll = () => ((this.#ticked = new Set(unused.map(({ name }) => name))), redraw());
    return actions(
      search,
      unused.length > 0 && button(`Tick the ${counted(unused.length, "unused column")}`, tickAll),
    );
  }

  /** @param {Dataset} dataset */
  #tickedIn({ columns }) {
    return columns.length > FEW
      ? columns.map(({ name }) => name).filter((name) => this.#ticked.has(name))
      : [];
  }

  /**
   * A tick alone does nothing, and must not be taken for having adjusted for the column.
   * @param {Form} form
   * @returns {Fault[]}
   */
  faults({ dataset, study }) {
    const count = this.#tickedIn(dataset).filter((name) => !study.roles.has(name)).length;
    return count ? [{ text: `Choose a role for the ${counted(count, "ticked column")}, or untick.` }] : [];
  }

  /** @param {Form} form */
  #forTicked({ study, dataset }) {
    const names = this.#tickedIn(dataset);
    const give = (/** @type {string} */ role) => () => {
      this.#ticked.clear();
      edit((draft) => assign(draft, names, role));
    };
    const roles = study.offered
      .filter(({ many }) => many)
      .map(({ role, label }) => button(label, give(role), { class: "small" }));
    return (
      names.length > 0 &&
      h(
        "div",
        { class: "actions notice ticked" },
        `Give ${counted(names.length, "ticked column")} the role:`,
        roles,
        button("Not used", give(""), { class: "small" }),
      )
    );
  }
}

/**
 * @param {Column} column
 * @param {Form} form
 * @param {Marked} marked
 * @param {Child} tickBox
 */
function item(column, { study }, marked, tickBox) {
  const { name, problem } = column;
  const role = study.roles.get(name) ?? "";
  const field = study.offered.find((one) => one.role === role)?.field ?? "role";
  const select = h(
    "select",
    {
      name: field,
      "aria-label": `Role of ${name}`,
      "aria-invalid": marked(field),
      value: role,
      onChange: (/** @type {Event} */ event) => edit((draft) => assign(draft, [name], inputOf(event).value)),
    },
    h("option", { value: "" }, "Not used"),
    study.offered.map(({ role, label }) => h("option", { value: role }, label)),
  );
  const about = problem
    ? h("span", { class: "hint problem" }, worded(problem, { columns: [name] }))
    : h("span", { class: "hint" }, describe(column));
  return h(
    "div",
    { key: name, class: role ? `column used ${role}` : "column" },
    h(tickBox ? "label" : "div", { class: "check" }, tickBox, h("span", {}, h("strong", {}, name), about)),
    select,
  );
}

/** @param {Form} form */
export function countPrompt({ study: { counts }, dataset }) {
  if (!counts) return undefined;
  const use = () => edit((draft) => assign(draft, [counts.name], "count"));
  return h(
    "div",
    { class: "notice warning stack" },
    h(
      "p",
      {},
      "This looks like a table of counts. Does ",
      h("strong", {}, counts.name),
      " say how many each row stands for?",
    ),
    actions(
      button("Yes, it counts the rows", use, { name: "count" }),
      button(`No, there are ${counted(dataset.rows, "observation")}`, () => answer(counts.declined, true)),
    ),
  );
}
