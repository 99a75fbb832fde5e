// Past jobs.

import { fileOf } from "../datasets.js";
import { actions, badge, h, hint, link, table } from "../dom.js";
import { DESIGNS } from "../labels.js";
import { dated } from "../numbers.js";
import { Pages } from "../paging.js";
import { redraw } from "../screen.js";
import { caseOf, changesBetween, figureOf, leading, titleOf } from "./words.js";

const CHANGES_SHOWN = 3;

/**
 * How a job differs from the last one before it with the same file and title.
 * @param {Job} job
 * @param {Job[]} older
 */
function whatDiffered({ request }, older) {
  const earlier = older.find(
    (other) => titleOf(other.request) === titleOf(request) && fileOf(other.request) === fileOf(request),
  )?.request;
  if (!earlier) return hint(`The first of its kind: ${DESIGNS[request.design.type][0].toLowerCase()}`);
  const changes = changesBetween(earlier, request).map(({ label, values }) => `${label}: ${values[1]}`);
  if (earlier.dataset !== request.dataset) changes.push("The file was read again");
  const rest = changes.length - CHANGES_SHOWN;
  if (!changes.length) return "Nothing";
  return [
    changes.slice(0, CHANGES_SHOWN).map((change) => h("p", {}, change)),
    rest > 0 && hint(`and ${rest} more`),
  ];
}

/**
 * The leading effect's figure, and the status of every effect.
 * @param {Job} job
 */
function outcomeOf({ request, result, status }) {
  const last = leading(result?.effects ?? []);
  if (!result || !last) return ["", badge(result ? "finished" : status)];
  const statuses = [...new Set(result.effects.map(({ status }) => status))];
  const figure = [h("strong", {}, figureOf(request, last).figure), hint(caseOf(request, result, last))];
  return [figure, statuses.map((status) => [badge(status), " "])];
}

/** @returns {Promise<View>} */
export async function historyView() {
  /** @type {Pages<Job>} */
  const pages = new Pages("v1/jobs");
  await pages.load();
  /** @type {string[]} */
  let ticked = [];

  /**
   * @param {Job} job
   * @param {number} index
   */
  function row(job, index) {
    const checked = ticked.includes(job.id);
    const onChange = () => {
      ticked = checked ? ticked.filter((id) => id !== job.id) : [...ticked, job.id].slice(-2);
      redraw();
    };
    const box = h("input", { type: "checkbox", "aria-label": `Compare job ${index + 1}`, checked, onChange });
    const about = hint(fileOf(job.request), " · ", dated(job.created_at));
    return [
      h("div", { class: "check" }, box, h("div", {}, link(titleOf(job.request), `jobs/${job.id}`), about)),
      whatDiffered(job, pages.items.slice(index + 1)),
      ...outcomeOf(job),
    ];
  }

  const comparison = () =>
    ticked.length === 2
      ? link("Compare the two", `compare?jobs=${ticked.toSorted()}`, "button primary")
      : hint("Tick two jobs to set them side by side.");
  return () => [
    h("h1", {}, "Past jobs"),
    h(
      "section",
      { class: "card stack" },
      pages.items.length
        ? table("Past jobs", ["Job", "What differed", "Figure", "Status"], pages.items.map(row))
        : h("p", {}, "There are none yet. ", link("Start an analysis.", "")),
      pages.more("Show older jobs"),
    ),
    pages.items.length > 1 && h("div", { class: "run-bar" }, actions(comparison())),
  ];
}
