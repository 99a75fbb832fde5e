// A finished job's result. The service writes the reading and draws the plots.

import { call, jobPath, post } from "../api.js";
import { diagram } from "../diagram.js";
import { actions, badge, bullets, button, card, folded, h, link, table } from "../dom.js";
import { rolesOf } from "../form/roles.js";
import { fieldOf, labelOf } from "../labels.js";
import { alertOf, whenLoaded, worded } from "../messages.js";
import { get } from "../paths.js";
import { Task, go, loaded } from "../screen.js";
import { Files } from "./plots.js";
import { effectTable, headline, slopeTable } from "./tables.js";
import { figureOf, leading } from "./words.js";

/**
 * In a job's messages, a field leads to its control in the job's own form.
 * @param {Job} job
 * @returns {import("../messages.js").Context}
 */
export const contextOf = (job) => ({
  columns: rolesOf(job.request).map(([name]) => name),
  linked: (label, field) => link(label, `?${new URLSearchParams({ from: job.id, show: field })}`),
});

/**
 * Each warning, followed by the controls that it concerns but does not name.
 * @param {Job} job
 * @param {Result} result
 */
export function warnings(job, { warnings, warning_details = [] }) {
  const context = contextOf(job);
  const items = warnings.map((text, index) => {
    const named = [...text.matchAll(/`([^`]*)`/g)].map(([, name]) => fieldOf(name)?.field);
    const fields = (warning_details[index]?.fields ?? []).filter(
      (field) => !named.includes(fieldOf(field)?.field),
    );
    const links = fields.map((field, place) => [
      place ? ", " : " Change: ",
      context.linked?.(labelOf(field), field),
    ]);
    return [worded(text, context), links];
  });
  return items.length > 0 && h("div", { class: "notice warning" }, h("h3", {}, "Warnings"), bullets(items));
}

/**
 * The service's paragraph, with the sentence on what would explain the effect away put first.
 * @param {string} reading
 * @param {import("../messages.js").Context} context
 */
function inWords(reading, context) {
  const sentences = reading.trim().split(/(?<=\.) (?=[A-Z])/);
  const { doubt, rest = [] } = Object.groupBy(sentences, (sentence) =>
    /explain away|would reach zero/.test(sentence) ? "doubt" : "rest",
  );
  return [
    doubt && h("p", { class: "notice doubt" }, worded(doubt.join(" "), context)),
    h("p", { class: "reading" }, worded(rest.join(" "), context)),
  ];
}

/**
 * @param {Job} job
 * @param {Result} result
 * @returns {View}
 */
export function resultView(job, result) {
  const { request } = job;
  const { effects, ladder = [], sensitivity = [], method, route, diagnostics, settings, version } = result;
  const [files, climbing, context] = [new Files(job), new Task(), contextOf(job)];
  const readingPath = `${jobPath(job.id)}/reading.txt`;

  /** @param {number} index */
  const climb = (index) => () =>
    climbing.run(async () => {
      const fields = Object.entries({ ...request, ...ladder[index].change }).filter(
        ([, value]) => value !== null,
      );
      go(`jobs/${(await post("v1/jobs", Object.fromEntries(fields))).id}`);
    });

  function ladderCard() {
    const rung = (/** @type {number} */ index, /** @type {Record<string, string>} */ style) =>
      button(null, climb(index), {
        class: "rung",
        style,
        "aria-label": `Open as a job: ${ladder[index].title}`,
      });
    const rows = ladder.map(({ title, effects }, index) => {
      const last = leading(effects);
      return [
        button(worded(title, context), climb(index), { class: "inline" }),
        last && figureOf(request, last).figure,
        last && badge(last.status),
      ];
    });
    return h(
      "div",
      { class: "stack" },
      files.plot("ladder", { rung, note: "Click a rung to open it as a job." }),
      alertOf(climbing.error),
      folded({ title: "The ladder as a table" }, table("Ladder", ["Rung", "Figure", "Status"], rows)),
    );
  }

  return () => {
    const reading = loaded(readingPath, async () => (await call(readingPath)).text());
    const hasContour = Boolean(result.robustness);
    return [
      card(
        "Result",
        headline(request, result),
        warnings(job, result),
        ladder.length > 0 && ladderCard(),
        whenLoaded(reading, (text) => inWords(text, context)),
      ),
      effects.length > 0 && card("Figures", files.plot("effects"), effectTable(request, result)),
      card(
        "What this rests on",
        h(
          "div",
          { class: "beside" },
          bullets(result.assumptions.map((text) => worded(text, context))),
          diagram(request),
        ),
      ),
      (sensitivity.length > 0 || hasContour) &&
        card(
          "What if an assumption is loosened?",
          hasContour && files.plot("contour"),
          sensitivity.length > 0 && files.plot("sensitivity"),
        ),
      (get(diagnostics, ["overlap", "arm"]) ?? null) !== null &&
        card("Do the arms overlap?", files.plot("overlap")),
      slopeTable(request, result),
      folded(
        { title: `Diagnostics and settings of the ${method} method` },
        h("pre", { tabIndex: 0 }, JSON.stringify({ route, diagnostics, settings, version }, null, 2)),
      ),
      actions(
        effects.length > 0 && files.download("CSV", "/result.csv", "effects.csv"),
        files.download("JSON", "", "job.json"),
      ),
    ];
  };
}
