// Two jobs side by side.

import { jobPath, json } from "../api.js";
import { fileOf } from "../datasets.js";
import { card, h, hint, link, table } from "../dom.js";
import { failureOf, originOf } from "./job.js";
import { Files } from "./plots.js";
import { warnings } from "./result.js";
import { headline } from "./tables.js";
import { changesBetween, titleOf } from "./words.js";

const SIDES = ["First job", "Second job"];

/** @returns {Promise<View>} */
export async function compareView() {
  const ids = new URLSearchParams(location.search).get("jobs")?.split(",") ?? [];
  if (ids.length !== 2) throw new Error("Tick two of the past jobs to compare them.");
  /** @type {Job[]} */
  const jobs = await Promise.all(ids.map((id) => json(jobPath(id))));
  const files = jobs.map((job) => new Files(job));
  const requests = jobs.map(({ request }) => request);

  function changes() {
    const rows = changesBetween(...requests).map(({ label, values }) => [label, ...values]);
    if (requests[0].dataset !== requests[1].dataset) rows.unshift(["Upload", ...requests.map(fileOf)]);
    return rows.length ? table("Differences", ["Setting", ...SIDES], rows) : h("p", {}, "Nothing.");
  }

  /**
   * @param {Job} job
   * @param {number} index
   */
  function side(job, index) {
    const { request, result } = job;
    const plot = Boolean(result?.effects.length) && files[index].plot("effects", { across: 2 });
    return card(
      SIDES[index],
      h("div", {}, link(titleOf(request), `jobs/${job.id}`), hint(originOf(job))),
      result ? [headline(request, result), plot, warnings(job, result)] : failureOf(job),
    );
  }

  return () => [
    h("h1", {}, "Two jobs side by side"),
    card("What differs", changes()),
    h("div", { class: "beside even" }, jobs.map(side)),
  ];
}
