// The screen on which an analysis is set up.

import { datasetOf, datasetPath, jobPath, json, post } from "../api.js";
import { isGone, nameOf } from "../datasets.js";
import { diagram } from "../diagram.js";
import { actions, button, card, h, hint, reveal } from "../dom.js";
import { DESIGNS, labelOf } from "../labels.js";
import { alarm, faultOf, faultWords, whenLoaded } from "../messages.js";
import { Task, address, go, leaving, redraw } from "../screen.js";
import { Snippets } from "../snippets.js";
import { ColumnList, countPrompt } from "./columns.js";
import { answer, drawControl, fields, foldedFields } from "./controls.js";
import { DataStep, useData } from "./data.js";
import { blank, draft, readingOf, replace, save } from "./draft.js";
import { draftOf, formOf } from "./form.js";
import { ROLES } from "./roles.js";

/** @typedef {import("./form.js").Form} Form */
/** @typedef {import("./controls.js").Marked} Marked */

/** Fields that another field's control sets. */
const SET_BY = new Map([
  ["assume.rank_invariance", "assume.model"],
  ["assume.homogeneous_effects", "assume.model"],
  ["estimand.scale", "estimand"],
  ["estimand.type", "estimand"],
]);

/**
 * Whether a message about `field` concerns the control of `name`.
 * @param {string} field
 * @param {string} name
 */
function concerns(field, name) {
  if (SET_BY.has(field)) return SET_BY.get(field) === name;
  // The control of `estimand` is only one of that object's.
  return (
    field === name || name.startsWith(`${field}.`) || (name !== "estimand" && field.startsWith(`${name}.`))
  );
}

/**
 * Moves to a field's control. A role that no column has leads to the graph, or to the first unused column.
 * @param {string} field
 */
function focusOn(field) {
  const controls = [...document.querySelectorAll("main [name]")];
  const control =
    controls.find((control) => concerns(field, control.getAttribute("name") ?? "")) ??
    (field.startsWith("design") ? document.querySelector("[name='design.graph']") : null) ??
    (ROLES.some((role) => role.field === field) ? document.querySelector("[name=role]") : null);
  reveal(control);
  if (control instanceof HTMLElement) control.focus({ preventScroll: true });
}

/**
 * `?from=JOB` starts from that job, and `?dataset=ID` uses that dataset.
 * @param {URLSearchParams} query
 */
async function open(query) {
  const [from, chosen] = [query.get("from"), query.get("dataset")];
  /** @type {JobRequest | undefined} */
  const request = from && from !== draft.job ? (await json(jobPath(from))).request : undefined;
  const id = request?.dataset ?? chosen;
  if (!id) return;
  /** @type {Dataset | undefined} */
  const dataset = await json(datasetPath(id)).catch((error) => {
    if (!request || !isGone(error)) throw error;
  });
  if (!dataset)
    return replace({ ...blank(), data: { id, name: "That job's file", reading: {} }, awaited: request });
  const data = { id, name: nameOf(dataset), reading: readingOf(id) ?? {} };
  if (request) replace(draftOf(request, dataset, data));
  else useData(data, dataset);
}

/** @returns {Promise<View>} */
export async function editorView() {
  const query = new URLSearchParams(location.search);
  const signal = leaving();
  await open(query);
  signal.throwIfAborted();
  // A reload must find the draft, and not start from the job once more.
  history.replaceState(null, "", address(""));

  const [data, columns, running] = [new DataStep(), new ColumnList(), new Task()];
  const snippets = new Snippets(prepare);
  let hasTried = false;
  /** What the service refused, or what a link pointed at. It stands only while the request is the same. */
  let blamed = /** @type {{request: string, fault?: Fault, field?: string} | undefined} */ (undefined);
  let pointedAt = query.get("show");

  /** @param {Dataset} dataset */
  function currentForm(dataset) {
    const form = formOf(draft, dataset);
    form.faults.push(...columns.faults(form));
    return form;
  }

  /** The request, once nothing stands in its way. */
  async function prepare() {
    if (!(await data.settle()) || !draft.data) return undefined;
    const { request, faults } = currentForm(await json(datasetPath(draft.data.id)));
    hasTried = true;
    redraw();
    if (faults[0]?.field) focusOn(faults[0].field);
    return faults.length ? undefined : request;
  }

  async function run() {
    const request = await prepare();
    if (!request) return;
    try {
      draft.job = (await post("v1/jobs", request)).id;
    } catch (error) {
      const fault = faultOf(error);
      blamed = { request: JSON.stringify(request), fault, field: fault.field };
      redraw();
      return fault.field && focusOn(fault.field);
    }
    save();
    return go(`jobs/${draft.job}`);
  }

  /** @param {Form} form */
  function steps(form) {
    const request = JSON.stringify(form.request);
    if (pointedAt) {
      const field = pointedAt;
      [blamed, pointedAt] = [{ request, field }, null];
      queueMicrotask(() => focusOn(field));
    }
    if (blamed?.request !== request) blamed = undefined;
    if (!form.faults.length) hasTried = false;
    const failure = running.error === undefined ? blamed?.fault : faultOf(running.error);
    const faults = hasTried ? form.faults : failure ? [failure] : [];
    const atFault = [blamed?.field, ...faults.map(({ field }) => field)];
    /** @type {Marked} */
    const marked = (name) => atFault.some((field) => field && concerns(field, name));
    /** @type {import("../messages.js").Context} */
    const context = {
      columns: form.dataset.columns.map(({ name }) => name),
      linked: (label, field) => button(label, () => focusOn(field), { class: "inline" }),
    };
    const onSubmit = (/** @type {Event} */ event) => (event.preventDefault(), running.run(run));
    return h(
      "form",
      { class: "stack wide", onSubmit },
      studyCard(form, marked, columns),
      questionCard(form, marked),
      assumptionsCard(form, marked),
      h(
        "div",
        { class: "stack run-bar" },
        faults.length > 0 && alarm(faults.slice(0, 3).map((fault) => h("p", {}, faultWords(fault, context)))),
        actions(h("button", { class: "primary", "aria-busy": running.busy }, "Find the bounds")),
      ),
      actions(snippets.draw()),
    );
  }

  return () => {
    const loading = draft.data && datasetOf(draft.data.id);
    const failure = isGone(loading?.error)
      ? alarm(`${draft.data?.name} is no longer on the service. Choose it again: your choices are kept.`)
      : loading && whenLoaded(loading, () => null);
    return [
      h(
        "div",
        { class: "intro" },
        h("h1", {}, "What can your data say about cause and effect?"),
        h(
          "p",
          {},
          "Hidden causes can mislead any regression. Find the range of effects that your data and your assumptions allow.",
        ),
      ),
      data.draw(loading?.value, failure),
      loading?.value && steps(currentForm(loading.value)),
    ];
  };
}

/**
 * @param {Form} form
 * @param {Marked} marked
 * @param {ColumnList} columns
 */
function studyCard(form, marked, columns) {
  const { kind, graph, clusters } = form.study;
  const tiles = Object.entries(DESIGNS).map(([type, [title, about]]) =>
    h(
      "label",
      { class: "tile" },
      h("input", {
        type: "radio",
        name: kind.field,
        class: "unseen",
        checked: type === kind.value,
        onChange: () => answer(kind, type),
      }),
      h("strong", {}, title),
      h("span", { class: "hint" }, about),
    ),
  );
  const group = { role: "radiogroup", "aria-label": labelOf("design"), "aria-invalid": marked(kind.field) };
  return card(
    "2. Kind of study, and its columns",
    h("div", { class: "tiles", ...group }, tiles),
    countPrompt(form),
    columns.draw(form, marked),
    h(
      "div",
      { class: "beside" },
      h(
        "div",
        { class: "stack" },
        [graph, ...clusters].map((control) => control && !control.hidden && drawControl(control, marked)),
      ),
      kind.value && diagram(form.request),
    ),
  );
}

/**
 * @param {Form} form
 * @param {Marked} marked
 */
const questionCard = ({ question, study }, marked) =>
  card(
    "3. Question",
    fields(question.main, marked),
    question.doses.map((pair) => fields(pair, marked)),
    foldedFields("Subgroups", question.subgroups, marked),
    foldedFields("Logarithms", study.logs, marked),
  );

/**
 * @param {Form} form
 * @param {Marked} marked
 */
const assumptionsCard = ({ assumptions, carried }, marked) =>
  card(
    "4. Assumptions",
    hint(
      "All are optional. Each one that you add can narrow the range, which then holds only if it is true.",
    ),
    fields(assumptions.main, marked),
    foldedFields("Shape and limits of the response", assumptions.shape, marked),
    foldedFields("Allow for a flawed design", assumptions.doubts, marked),
    foldedFields("Confidence, method and seed", assumptions.settings, marked),
    foldedFields("Kept from the earlier job", carried, marked),
  );
