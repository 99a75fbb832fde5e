// One job: its progress while it runs, and then how it ended.

import { Refusal, call, jobPath, json } from "../api.js";
import { fileOf } from "../datasets.js";
import { actions, badge, button, card, h, link } from "../dom.js";
import { DESIGNS } from "../labels.js";
import { alertOf } from "../messages.js";
import { dated } from "../numbers.js";
import { canonical } from "../paths.js";
import { Task, go, leaving, redraw } from "../screen.js";
import { Snippets } from "../snippets.js";
import { contextOf, resultView } from "./result.js";
import { titleOf } from "./words.js";

const RETRY_MILLISECONDS = 2000;

/** @param {Job} job */
const isOpen = (job) => job.status === "queued" || job.status === "running";

/** @param {Job} job */
export const originOf = ({ request, created_at }) =>
  [fileOf(request), DESIGNS[request.design.type][0], dated(created_at)].join(" · ");

/**
 * Why a job that has ended has no result.
 * @param {Job} job
 */
export const failureOf = (job) =>
  job.error
    ? alertOf(new Refusal(job.error.status, job.error), contextOf(job))
    : h(
        "p",
        { class: "notice" },
        `This job ${isOpen(job) ? "has not ended" : "was cancelled"}, so it has no result.`,
      );

/**
 * @param {string} id
 * @returns {Promise<View>}
 */
export async function jobView(id) {
  const [path, signal] = [jobPath(id), leaving()];
  // Most jobs end within this wait, and so never flash a progress bar.
  /** @type {Job} */
  let job = await json(`${path}?wait=0.4`, { signal });
  const task = new Task();
  const snippets = new Snippets(async () => canonical(job.request));
  /** @type {unknown} Why the latest look at the job failed. */
  let silence;
  /** @type {View | undefined} */
  let result;
  const isLost = () => silence instanceof Refusal && silence.status < 500;

  async function follow() {
    while (isOpen(job) && !signal.aborted && !isLost()) {
      try {
        [job, silence] = [await json(`${path}?wait=0.5`, { signal }), undefined];
      } catch (error) {
        silence = error;
      }
      redraw();
      if (silence) await new Promise((resolve) => setTimeout(resolve, RETRY_MILLISECONDS));
    }
  }

  async function remove() {
    if (!confirm("Delete this job and its result?")) return;
    await call(path, { method: "DELETE" });
    go("jobs");
  }

  function progress() {
    const { fraction } = job.progress;
    const stage = job.status === "queued" ? "Waiting for a worker." : `${Math.floor(100 * fraction)}% done.`;
    return card(
      "Working",
      h(
        "p",
        {},
        silence
          ? "The service does not answer. The job is safe, and this page keeps trying."
          : `${stage} You can leave and come back to this address.`,
      ),
      h("progress", { "aria-label": "Progress", value: fraction }),
      actions(button("Cancel", () => task.run(() => call(`${path}/cancel`, { method: "POST" })))),
    );
  }

  function body() {
    if (job.result) return (result ??= resultView(job, job.result))();
    return isLost() ? alertOf(silence) : isOpen(job) ? progress() : failureOf(job);
  }

  follow();
  return () => [
    h(
      "div",
      { class: "intro" },
      h("h1", {}, titleOf(job.request)),
      h(
        "p",
        { class: "actions" },
        h(
          "span",
          { role: "status", class: job.result ? "unseen" : "" },
          job.result ? "Finished" : badge(job.status),
        ),
        originOf(job),
        link("Change and run again", `?from=${job.id}`, "button small"),
      ),
    ),
    h("div", { class: "stack wide" }, body()),
    alertOf(task.error),
    actions(
      button("Delete", () => task.run(remove)),
      snippets.draw(),
    ),
  ];
}
