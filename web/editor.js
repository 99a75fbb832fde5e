// The form that builds a request. The request is its only state.

import { Refusal, post } from "./api.js";
import { assumptions } from "./assumptions.js";
import { diagram } from "./diagram.js";
import { alertOf, card, fill, go, h } from "./dom.js";
import { field } from "./fields.js";
import { question } from "./question.js";
import { prune, roleTable } from "./roles.js";
import { snippets } from "./snippets.js";

const DESIGNS = [
  ["instrument", "I have an instrument", "It moves the treatment, and reaches the outcome in no other way."],
  ["mediator", "I have a mediator", "The treatment acts on the outcome only through it."],
  ["confounded", "I have neither", "Your assumptions must then limit the confounding."],
  ["graph", "I will give a graph", "Any arrows, with hidden causes where you fear them."],
];

/**
 * @param {Dataset} dataset
 * @param {JobRequest} request
 */
export function editor(dataset, request) {
  request.dataset = dataset.id;
  const columns = h("div", { class: "stack columns" });
  const graphText = h("div");
  const drawing = h("div", { class: "drawing" });
  const caption = h("figcaption", { class: "hint" });
  const asked = h("div", { class: "stack" });
  const assumed = h("div", { class: "stack" });
  const refusal = h("div");
  const run = h("button", { class: "primary" }, "Find the bounds");
  let drawings = 0;

  async function draw() {
    const turn = ++drawings;
    const isBlank = request.design.type === "graph" && !request.design.graph?.trim();
    const picture = isBlank ? "Your graph will appear here." : await diagram(request).catch(alertOf);
    if (turn === drawings) fill(drawing, picture);
    const adjusted = request.covariates?.length ? ` Adjusted for ${request.covariates.join(", ")}.` : "";
    fill(caption, `A dashed arc is a hidden common cause.${adjusted}`);
  }

  function rolesChanged() {
    prune(request);
    fill(asked, question(dataset, request));
    fill(assumed, assumptions(dataset, request));
    draw();
  }

  function designChanged() {
    fill(columns, roleTable(dataset, request, rolesChanged));
    fill(graphText, request.design.type === "graph" && graphField(request, draw));
    rolesChanged();
  }

  /** What was entered under each design, should the user come back to it. */
  const designs = new Map([[request.design.type, request.design]]);
  const designChoices = DESIGNS.map(([type, title, about]) => {
    const onchange = () => {
      request.design = designs.get(type) ?? (type === "graph" ? { type, graph: "" } : { type });
      designs.set(type, request.design);
      designChanged();
    };
    return h(
      "label",
      { class: "tile" },
      h("input", {
        type: "radio",
        name: "design-type",
        class: "unseen",
        checked: type === request.design.type,
        onchange,
      }),
      h("strong", {}, title),
      h("span", { class: "hint" }, about),
    );
  });

  const form = h(
    "form",
    { class: "stack wide" },
    card(
      "2. Causes",
      h("div", { class: "tiles", role: "radiogroup", "aria-label": "Design" }, designChoices),
      h(
        "div",
        { class: "beside" },
        columns,
        h("div", { class: "stack" }, graphText, h("figure", {}, drawing, caption)),
      ),
    ),
    card("3. Question", asked),
    card("4. Assumptions", assumed),
    h("div", { class: "stack run-bar" }, refusal, h("div", {}, run)),
    h("div", { class: "actions" }, snippets(request)),
  );

  // A browser cannot point at an invalid control while it is folded away.
  form.addEventListener("invalid", (event) => reveal(event.target), true);
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    const lacking = missingRole(request);
    fill(refusal, lacking && alertOf(`Give ${lacking} to one of the columns in step 2.`));
    if (lacking) return;
    run.disabled = true;
    try {
      const { id } = await post("/v1/jobs", request);
      // Going back then finds the form as it was left.
      history.replaceState(null, "", `/?from=${id}`);
      go(`/jobs/${id}`);
    } catch (error) {
      fill(refusal, alertOf(error));
      run.disabled = false;
      run.focus();
      markInvalid(form, error instanceof Refusal ? error.field : undefined);
    }
  });
  designChanged();
  return form;
}

/** @param {JobRequest} request */
function missingRole({ design, treatments, outcome, estimand }) {
  if (!treatments.length) return "the role Treatment";
  if (!outcome && estimand?.type !== "distribution") return "the role Outcome";
  if (design.type === "instrument" && !design.instruments?.length) return "the role Instrument";
  if (design.type === "mediator" && !design.mediators?.length) return "the role Mediator";
  return undefined;
}

/** @param {EventTarget | null} control */
const reveal = (control) =>
  control instanceof Element && control.closest("details")?.setAttribute("open", "");

/**
 * @param {HTMLFormElement} form
 * @param {string | undefined} name
 */
function markInvalid(form, name) {
  for (const control of form.querySelectorAll("[name]")) {
    control.ariaInvalid = String(control.getAttribute("name") === name);
    if (control.ariaInvalid === "true") reveal(control);
  }
}

/**
 * @param {JobRequest} request
 * @param {() => unknown} draw
 */
function graphField({ design }, draw) {
  const control = h(
    "textarea",
    {
      name: "design.graph",
      rows: 4,
      spellcheck: "false",
      required: true,
      placeholder: "Z -> X\nX -> Y\nX <-> Y",
    },
    design.graph,
  );
  let pause = 0;
  control.addEventListener("input", () => {
    design.graph = control.value;
    clearTimeout(pause);
    pause = window.setTimeout(draw, 300);
  });
  return field(
    "Graph",
    control,
    "Name columns. A -> B: A causes B. A <-> B: they share a hidden cause. DAGitty and DOT work too.",
  );
}
