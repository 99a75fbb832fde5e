// Past jobs.

import { json } from "./api.js";
import { badge, button, h, reporting, row, table } from "./dom.js";

/** @param {JobRequest} request */
export const titleOf = ({ treatments, outcome }) =>
  outcome
    ? `Effect of ${treatments.join(", ")} on ${outcome}`
    : `Distribution when ${treatments.join(", ")} is set`;

/** @param {Job} job */
export const startOf = (job) =>
  new Date(job.created_at).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });

export async function historyView() {
  const list = table("Past jobs", ["Job", "Design", "Status", "Submitted"], []);
  const failure = h("div");
  const more = button("Show older jobs", reporting(failure, load));
  let after = "";

  async function load() {
    /** @type {{items: Job[], next: string | null}} */
    const page = await json(`/v1/jobs?limit=25${after}`);
    const rows = page.items.map((job) =>
      row([
        h("a", { href: `/jobs/${job.id}` }, titleOf(job.request)),
        job.request.design.type,
        badge(job.status),
        startOf(job),
      ]),
    );
    list.querySelector("tbody")?.append(...rows);
    after = `&after=${page.next}`;
    more.hidden = !page.next;
    return rows.length;
  }

  const none = h("p", {}, "There are none yet. ", h("a", { href: "/" }, "Start an analysis."));
  return [
    h("h1", {}, "Past jobs"),
    h("section", { class: "card stack" }, (await load()) ? list : none, failure, h("div", {}, more)),
  ];
}
