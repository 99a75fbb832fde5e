// What the user is willing to believe, in plain words.

import { folded, h } from "./dom.js";
import { checkbox, field, number, numbers, select, slot } from "./fields.js";
import { levelsOf } from "./question.js";
import { causes, excluded } from "./roles.js";

const NOT_LIMITED = { min: 0, placeholder: "Not stated" };

/**
 * A slot that shows the API's default as no choice.
 * @param {import("./fields.js").Slot} place
 */
const automatic = (place) => ({
  ...place,
  get: () => (JSON.stringify(place.get()) === '{"type":"auto"}' ? undefined : place.get()),
});

/**
 * @param {Dataset} dataset
 * @param {JobRequest} request
 */
export function assumptions(dataset, request) {
  const outcome = request.outcome ?? "the outcome";
  const assume = (/** @type {string[]} */ ...path) => slot(request, "assume", ...path);
  const curved = causes(request).filter((name) => !levelsOf(dataset, name));
  const hasFewValues =
    request.treatments.length > 0 && request.treatments.every((name) => levelsOf(dataset, name));

  const directions = causes(request).map((name) =>
    field(
      `More ${name}…`,
      select(assume("monotone", name), [
        [undefined, `may raise or lower ${outcome}`],
        ["increasing", `never lowers ${outcome}`],
        ["decreasing", `never raises ${outcome}`],
      ]),
    ),
  );
  const bends = curved.map((name) =>
    field(
      `As ${name} grows, its slope…`,
      select(assume("curvature", name), [
        [undefined, "may do anything"],
        ["concave", "only falls (diminishing returns)"],
        ["convex", "only rises (increasing returns)"],
      ]),
    ),
  );
  const response = field(
    "The response is…",
    select(automatic(assume("response")), [
      [undefined, "a shape chosen from the data"],
      [{ type: "polynomial", degree: 1 }, "a straight line"],
      [{ type: "polynomial", degree: 2 }, "a parabola"],
      [{ type: "polynomial", degree: 3 }, "a cubic"],
      [{ type: "spline", knots: 5 }, "any smooth curve (a spline)"],
    ]),
  );
  const limits = [
    field(`Mean ${outcome} always lies between`, numbers(assume("outcome_range"), "Least, greatest", 2)),
    field(
      "Hidden confounding is at most",
      number(assume("max_confounding"), NOT_LIMITED),
      `How far hidden causes spread ${outcome}, in its standard deviations.`,
    ),
    curved.map((name) =>
      field(
        `One more unit of ${name} moves ${outcome} by at most`,
        number(assume("max_slope", name), NOT_LIMITED),
      ),
    ),
  ];
  const doubts = [
    excluded(request).map((name) =>
      field(
        `One unit of ${name} may directly move ${outcome} by up to`,
        number(assume("direct_effect", name), { min: 0, placeholder: "0" }),
      ),
    ),
    field(
      "The model may misfit by",
      number(assume("tolerance"), NOT_LIMITED),
      `In standard deviations of ${outcome}.`,
    ),
  ];
  const settings = [
    field("Confidence", number(slot(request, "confidence"), { min: 0.5, max: 0.9999, placeholder: "0.95" })),
    field(
      "Method",
      select(automatic(slot(request, "method")), [
        [undefined, "Automatic"],
        [{ type: "convex" }, "Convex: solved to its optimum"],
        [{ type: "discrete" }, "Discrete: for categories"],
        [{ type: "neural" }, "Neural: a slow local search"],
        [{ type: "generative" }, "Generative: a search on any graph"],
      ]),
    ),
    field("Random seed", number(slot(request, "seed"), { min: 0, step: 1, placeholder: "0" })),
  ];

  return [
    h(
      "p",
      { class: "hint" },
      "All are optional. Each one that you add can narrow the range, and the answer then holds only if it is true.",
    ),
    h("div", { class: "fields" }, response, directions, bends, limits),
    request.design.type === "instrument" &&
      hasFewValues &&
      checkbox(assume("no_defiers"), "Raising the instrument lowers nobody's treatment (no defiers)"),
    folded("Allow for a flawed design", h("div", { class: "fields" }, doubts)),
    folded("Confidence, method and seed", h("div", { class: "fields" }, settings)),
  ];
}
