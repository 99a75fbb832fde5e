// A finished job's result. The service writes the reading and draws the plots.

import { call } from "./api.js";
import { diagram } from "./diagram.js";
import {
  alertOf,
  badge,
  bullets,
  button,
  card,
  fill,
  folded,
  h,
  reporting,
  row,
  shown,
  table,
} from "./dom.js";

/** @param {Span | null} span */
function range(span) {
  if (!span) return "none";
  const [lower, upper] = [
    span.lower === null ? "−∞" : shown(span.lower),
    span.upper === null ? "∞" : shown(span.upper),
  ];
  return lower === upper ? lower : `${lower} to ${upper}`;
}

/**
 * A plot that is drawn again when its room changes, so that its text keeps its size.
 * @param {string} address
 * @param {string} alt
 * @param {AbortSignal} signal
 */
function plot(address, alt, signal) {
  const image = h("img", { alt });
  const frame = h("div", { class: "plot" });
  let drawnWidth = 0;
  const observer = new ResizeObserver(async () => {
    const width = Math.max(280, Math.min(1200, 20 * Math.floor(frame.clientWidth / 20)));
    if (width === drawnWidth) return;
    drawnWidth = width;
    try {
      const picture = await (await call(`${address}&width=${width}`, { signal })).blob();
      if (width !== drawnWidth) return;
      URL.revokeObjectURL(image.src);
      image.src = URL.createObjectURL(picture);
      fill(frame, image);
    } catch (error) {
      fill(frame, alertOf(error));
    }
  });
  observer.observe(frame);
  signal.addEventListener("abort", () => {
    observer.disconnect();
    URL.revokeObjectURL(image.src);
  });
  return frame;
}

/**
 * A plain link could not carry the API key.
 * @param {string} address
 * @param {string} download
 */
async function save(address, download) {
  const href = URL.createObjectURL(await (await call(address)).blob());
  h("a", { href, download }).click();
  URL.revokeObjectURL(href);
}

/**
 * @param {JobRequest} request
 * @param {Effect[]} effects
 */
function effectTable(request, effects) {
  const interval = `${shown(100 * (request.confidence ?? 0.95))}% interval`;
  const rows = effects.map((effect) => {
    const remarks = [
      effect.outside_data && "outside the data",
      effect.sharp === false && "may not be sharp",
    ].filter(Boolean);
    const status = [badge(effect.status), h("span", { class: "hint" }, ` ${remarks.join(", ")}`)];
    return row([
      ...Object.values(effect.at).map(shown),
      range(effect.bounds),
      h("strong", {}, range(effect.interval)),
      status,
    ]);
  });
  return card(
    "Figures",
    h(
      "p",
      { class: "hint" },
      "The bounds are what the data and assumptions allow. The interval adds sampling error, and is the figure to quote.",
    ),
    table("Effects", [...Object.keys(effects[0].at), "Bounds", interval, "Status"], rows),
  );
}

/** @param {Result["comparisons"]} comparisons */
function slopeTable({ ols, two_stage, first_stage_f, anderson_rubin }) {
  if (!ols) return undefined;
  const slope = (/** @type {Slopes[string]} */ { estimate, std_error }) =>
    `${shown(estimate)} (${shown(std_error)})`;
  /** @type {[string, ((name: string) => string) | undefined][]} */
  const offered = [
    ["Treatment", (name) => name],
    ["Naive regression", (name) => slope(ols[name])],
    ["2SLS", two_stage && ((name) => slope(two_stage[name]))],
    ["First-stage F", first_stage_f && ((name) => shown(first_stage_f[name].robust ?? "exact fit"))],
    [
      "Anderson-Rubin set",
      anderson_rubin && (() => anderson_rubin.robust.map(range).join(", or ") || "empty"),
    ],
  ];
  const columns = offered.filter(([, cell]) => cell);
  const rows = Object.keys(ols).map((name) => row(columns.map(([, cell]) => cell?.(name))));
  return card(
    "Straight-line slopes, for comparison",
    h("p", { class: "hint" }, "Robust standard errors are in brackets."),
    table(
      "Slopes",
      columns.map(([name]) => name),
      rows,
    ),
  );
}

/**
 * @param {JobRequest} request
 * @param {Result} result
 * @param {string} path
 * @param {AbortSignal} signal
 */
export async function resultCards(request, result, path, signal) {
  const { effects, warnings, method, route, diagnostics, settings, version } = result;
  const reading = await (await call(`${path}/reading.txt`)).text();
  const failure = h("div");
  /**
   * @param {string} label
   * @param {string} address
   * @param {string} name
   */
  const download = (label, address, name) =>
    button(
      `Download ${label}`,
      reporting(failure, () => save(path + address, name)),
    );
  return [
    card(
      "Result",
      h("p", { class: "reading" }, reading),
      warnings.length > 0 &&
        h("div", { class: "notice warning" }, h("h3", {}, "Warnings"), bullets(warnings)),
      effects.length > 0 &&
        plot(
          `${path}/plot.svg?chart=effects`,
          "Plot of the effects, whose figures are in the table below",
          signal,
        ),
      h(
        "div",
        { class: "actions" },
        effects.length > 0 && [
          download("CSV", "/result.csv", "result.csv"),
          download("plot", "/plot.svg", "plot.svg"),
        ],
        download("JSON", "", "job.json"),
      ),
      failure,
    ),
    card(
      "What this rests on",
      h(
        "div",
        { class: "beside" },
        bullets(result.assumptions),
        h("figure", {}, h("div", { class: "drawing" }, await diagram(request).catch(alertOf))),
      ),
    ),
    Boolean(result.sensitivity?.length) &&
      card(
        "What if an assumption is loosened?",
        plot(
          `${path}/plot.svg?chart=sensitivity`,
          "Plot of the bounds as each assumption is loosened",
          signal,
        ),
      ),
    effects.length > 0 && effectTable(request, effects),
    slopeTable(result.comparisons),
    folded(
      `Diagnostics and settings of the ${method} method`,
      h("pre", { tabindex: 0 }, JSON.stringify({ route, diagnostics, settings, version }, null, 2)),
    ),
  ];
}
