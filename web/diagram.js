// A drawing of the causal graph, with causes above their effects.

import { post } from "./api.js";
import { h } from "./dom.js";
import { rolesOf } from "./form/roles.js";
import { alertOf } from "./messages.js";
import { loaded, redraw } from "./screen.js";

const [NODE_HEIGHT, LAYER_HEIGHT, CHARACTER_WIDTH, GAP, BULGE] = [34, 92, 8, 18, 62];
const LONGEST_LABEL = 24;
const MOST_NODES = 60;
const NAMES_SHOWN = 8;

/** @typedef {{label: string, role: string}} GraphNode */
/** @typedef {Omit<Graph, "nodes"> & {nodes: GraphNode[]}} Shape */

/** The text of the graph that is drawn. It follows the typed one after a pause. */
let settledGraph = "";
let pause = 0;

/** @param {JobRequest} request */
export function diagram(request) {
  const { design, covariates = [], fixed_effects = [] } = request;
  const adjusted = [...covariates, ...fixed_effects];
  const names = adjusted.length > NAMES_SHOWN ? `${adjusted.length} columns` : adjusted.join(", ");
  const caption = [
    design.type === "adjustment" ? "No common cause is hidden." : "A dashed arc is a hidden common cause.",
    names && ` Adjusted for ${names}.`,
  ];
  const picture = design.type === "graph" ? writtenGraph(request, design.graph) : drawing(shape(request));
  return h(
    "figure",
    {},
    h("div", { class: "drawing" }, picture),
    h("figcaption", { class: "hint" }, caption),
  );
}

/**
 * @param {JobRequest} request
 * @param {string} text
 */
function writtenGraph(request, text) {
  if (document.activeElement?.tagName !== "TEXTAREA") settledGraph = text;
  clearTimeout(pause);
  if (text !== settledGraph) pause = window.setTimeout(() => ((settledGraph = text), redraw()), 300);
  if (!settledGraph.trim()) return "Your graph will appear here.";
  /** @type {import("./screen.js").Loading<Graph>} */
  const { value, error } = loaded(`graph ${settledGraph}`, () =>
    post("v1/graphs/parse", { graph: settledGraph }),
  );
  if (!value) return alertOf(error) || "Drawing…";
  const roles = new Map(rolesOf(request));
  return drawing({
    ...value,
    nodes: value.nodes.map((label) => ({ label, role: roles.get(label) ?? "covariate" })),
  });
}

/**
 * @param {JobRequest} request
 * @returns {Shape}
 */
function shape({ design, treatments, outcome, covariates }) {
  /**
   * @param {string} role
   * @param {string[]} names
   */
  const node = (role, names = []) =>
    names.length ? { label: names.join(", "), role } : { label: `choose ${role}`, role: "vacant" };
  const [x, y] = [node("treatment", treatments), node("outcome", outcome ? [outcome] : [])];
  if (design.type === "instrument") {
    return {
      nodes: [node("instrument", design.instruments), x, y],
      directed: [
        [0, 1],
        [1, 2],
      ],
      bidirected: [[1, 2]],
    };
  }
  if (design.type === "mediator") {
    return {
      nodes: [x, node("mediator", design.mediators), y],
      directed: [
        [0, 1],
        [1, 2],
      ],
      bidirected: [
        [0, 2],
        [1, 2],
      ],
    };
  }
  const bidirected = design.type === "adjustment" ? [] : [[0, 1]];
  if (!covariates) return { nodes: [x, y], directed: [[0, 1]], bidirected };
  return {
    nodes: [node("covariate", covariates), x, y],
    directed: [
      [0, 1],
      [0, 2],
      [1, 2],
    ],
    bidirected: bidirected.map(() => [1, 2]),
  };
}

/**
 * Puts each node one layer below its lowest parent, and centres every layer on x = 0.
 * @param {Shape} graph
 */
function layOut({ nodes, directed }) {
  const boxes = nodes.map(({ label, role }) => {
    const text = label.length > LONGEST_LABEL ? `${label.slice(0, LONGEST_LABEL - 1)}…` : label;
    return { label, role, text, half: 16 + (CHARACTER_WIDTH * text.length) / 2, x: 0, y: 0 };
  });
  for (const [from, to] of directed.toSorted((a, b) => a[0] - b[0]))
    boxes[to].y = Math.max(boxes[to].y, boxes[from].y + LAYER_HEIGHT);
  for (const layer of Map.groupBy(boxes, (box) => box.y).values()) {
    let left = -layer.reduce((width, box) => width + 2 * box.half + GAP, 0) / 2;
    for (const box of layer) {
      box.x = left + box.half + GAP / 2;
      left += 2 * box.half + GAP;
    }
  }
  return boxes;
}

/** @param {Shape} graph */
function drawing(graph) {
  if (graph.nodes.length > MOST_NODES) return `This graph has ${graph.nodes.length} nodes, too many to draw.`;
  const boxes = layOut(graph);
  const edge = NODE_HEIGHT / 2 + 3;
  let reach = Math.max(140, ...boxes.map((box) => Math.abs(box.x) + box.half));

  /**
   * An edge that bows out past the nodes between its ends.
   * @param {number[]} ends
   * @param {1 | -1} side
   */
  function bow(ends, side) {
    const [a, b] = ends.map((index) => boxes[index]);
    if (a.y === b.y)
      return `M${a.x},${a.y - edge}C${a.x},${a.y - 54} ${b.x},${b.y - 54} ${b.x},${b.y - edge}`;
    const outer = (/** @type {typeof a} */ box) => side * box.x + box.half + 3;
    const between = boxes.filter((box) => (box.y - a.y) * (box.y - b.y) < 0);
    const far =
      Math.max(...[a, b, ...between].map(outer)) + (BULGE * (1 + Math.abs(a.y - b.y) / LAYER_HEIGHT)) / 2.5;
    reach = Math.max(reach, far);
    return `M${side * outer(a)},${a.y}C${side * far},${a.y} ${side * far},${b.y} ${side * outer(b)},${b.y}`;
  }

  const arrows = graph.directed.map((ends) => {
    const [a, b] = ends.map((index) => boxes[index]);
    const lean = Math.max(-14, Math.min(14, (b.x - a.x) / 6));
    const d =
      b.y - a.y > LAYER_HEIGHT ? bow(ends, -1) : `M${a.x + lean},${a.y + edge}L${b.x - lean},${b.y - edge}`;
    return h("path", { d, class: "edge", "marker-end": "url(#head)" });
  });
  const hidden = graph.bidirected.map((ends) =>
    h("path", {
      d: bow(ends, 1),
      class: "edge unobserved",
      "marker-start": "url(#head)",
      "marker-end": "url(#head)",
    }),
  );
  const nodes = boxes.map(({ label, role, text, half, x, y }) =>
    h(
      "g",
      { class: `node ${role}` },
      h("title", {}, label),
      h("rect", {
        x: x - half,
        y: y - NODE_HEIGHT / 2,
        width: 2 * half,
        height: NODE_HEIGHT,
        rx: NODE_HEIGHT / 2,
      }),
      h("text", { x, y: y + 5 }, text),
    ),
  );

  const said = [
    ...graph.directed.map(([a, b]) => `${boxes[a].label} causes ${boxes[b].label}`),
    ...graph.bidirected.map(([a, b]) => `${boxes[a].label} and ${boxes[b].label} share a hidden cause`),
  ];
  const [width, height] = [2 * reach + 4, Math.max(0, ...boxes.map((box) => box.y)) + 72];
  return h(
    "svg",
    { viewBox: `${-width / 2} -48 ${width} ${height}`, width, role: "img", "aria-label": said.join("; ") },
    h(
      "marker",
      {
        id: "head",
        viewBox: "0 0 10 10",
        refX: 9,
        refY: 5,
        markerWidth: 6,
        markerHeight: 6,
        orient: "auto-start-reverse",
      },
      h("path", { d: "M0,0L10,5L0,10z" }),
    ),
    arrows,
    hidden,
    nodes,
  );
}
