// The pictures that the service draws, and downloads.

import { call, jobPath } from "../api.js";
import { actions, button, h, hint } from "../dom.js";
import { alertOf, whenLoaded } from "../messages.js";
import { Task, leaving, loaded } from "../screen.js";
import { fileName } from "./words.js";

const CHARTS = {
  effects: "Plot of the effects",
  ladder: "Plot of the ladder: the answer under each set of assumptions",
  sensitivity: "Plot of the bounds as each assumption is loosened",
  contour: "Plot of the effect as a hidden cause explains more",
  overlap: "Plot of the overlap between the arms",
};

/**
 * The width of a card, in steps, so that a plot's text keeps its size.
 * @param {number} across How many stand side by side on a wide screen.
 */
function room(across) {
  const whole = Math.min(innerWidth, 992);
  const width = whole < 704 ? whole - 50 : whole / across - 100;
  return Math.max(280, 20 * Math.floor(width / 20));
}

/**
 * An image, and where its rungs lie as shares of its height.
 * @param {string} path
 */
async function fetchPlot(path) {
  const signal = leaving();
  const blob = await (await call(path)).blob();
  const picture = new DOMParser().parseFromString(
    // The page's policy forbids inline styles, even in a document that is only measured.
    (await blob.text()).replace(/<style.*?<\/style>/s, ""),
    "image/svg+xml",
  ).documentElement;
  const share = (/** @type {Element} */ rung, /** @type {string} */ name) =>
    `${(100 * Number(rung.getAttribute(name))) / Number(picture.getAttribute("height"))}%`;
  const rungs = [...picture.querySelectorAll("[data-rung]")].map((rung) => ({
    index: Number(rung.getAttribute("data-rung")),
    style: { top: share(rung, "y"), height: share(rung, "height") },
  }));
  const src = URL.createObjectURL(blob);
  signal.addEventListener("abort", () => URL.revokeObjectURL(src));
  return { src, rungs };
}

export class Files {
  /** @type {Map<string, Task>} */
  #downloads = new Map();
  #job;

  /** @param {Job} job */
  constructor(job) {
    this.#job = job;
  }

  /**
   * A plain link could not carry the API key.
   * @param {string} label
   * @param {string} route Under the job's.
   * @param {string} ending Of the file's name.
   */
  download(label, route, ending) {
    const task = this.#downloads.get(route) ?? new Task();
    this.#downloads.set(route, task);
    const save = async () => {
      const href = URL.createObjectURL(await (await call(jobPath(this.#job.id) + route)).blob());
      Object.assign(document.createElement("a"), {
        href,
        download: fileName(this.#job.request, ending),
      }).click();
      URL.revokeObjectURL(href);
    };
    return [button(`Download ${label}`, () => task.run(save), { class: "small" }), alertOf(task.error)];
  }

  /**
   * @param {keyof CHARTS} chart
   * @param {{across?: number, note?: string, rung?: (index: number, style: Record<string, string>) => Child}} options
   */
  plot(chart, { across = 1, note, rung } = {}) {
    const route = `/plot.svg?chart=${chart}`;
    const path = `${jobPath(this.#job.id)}${route}&width=${room(across)}`;
    const picture = whenLoaded(
      loaded(path, () => fetchPlot(path)),
      ({ src, rungs }) => [
        h("img", { src, alt: CHARTS[chart] }),
        rungs.map(({ index, style }) => rung?.(index, style)),
      ],
    );
    return h(
      "div",
      { class: "stack", key: chart },
      h("div", { class: "plot" }, picture),
      actions(this.download(`${chart} plot`, `${route}&theme=light`, `${chart}.svg`), note && hint(note)),
    );
  }
}
