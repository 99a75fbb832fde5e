// One job: its progress while it runs, and then how it ended.

import { Refusal, call, json } from "./api.js";
import { alertOf, badge, button, card, fill, go, h, reporting } from "./dom.js";
import { startOf, titleOf } from "./history.js";
import { resultCards } from "./result.js";
import { snippets } from "./snippets.js";

const RETRY_MILLISECONDS = 2000;

/** @param {Job} job */
const isOpen = (job) => job.status === "queued" || job.status === "running";

/**
 * @param {string} id
 * @param {AbortSignal} signal Aborted when the user leaves.
 */
export async function jobView(id, signal) {
  const path = `/v1/jobs/${id}`;
  // Most jobs end within this wait, and so never flash a progress bar.
  /** @type {Job} */
  let job = await json(`${path}?wait=0.4`, { signal });
  const status = h("span", { role: "status" });
  const failure = h("div");
  const bar = h("progress", { "aria-label": "Progress" });
  const stage = h("p");
  const cancel = button(
    "Cancel",
    reporting(failure, () => call(`${path}/cancel`, { method: "POST" })),
  );
  const body = h("div", { class: "stack wide" }, card("Working", stage, bar, h("div", {}, cancel)));

  async function show() {
    if (status.textContent !== job.status) fill(status, badge(job.status));
    if (!isOpen(job)) return fill(body, await ending(job, path, signal).catch(alertOf));
    bar.value = job.progress.fraction;
    const progress =
      job.status === "queued" ? "Waiting for a worker." : `${Math.floor(100 * job.progress.fraction)}% done.`;
    return fill(stage, `${progress} You can leave and come back to this address.`);
  }

  async function follow() {
    while (isOpen(job) && !signal.aborted) {
      try {
        job = await json(`${path}?wait=0.5`, { signal });
        await show();
      } catch (error) {
        if (error instanceof Refusal && error.status < 500) return fill(body, alertOf(error));
        fill(stage, "The service does not answer. The job is safe, and this page keeps trying.");
        await new Promise((resolve) => setTimeout(resolve, RETRY_MILLISECONDS));
      }
    }
    return body;
  }

  async function remove() {
    if (!confirm("Delete this job and its result?")) return;
    await call(path, { method: "DELETE" });
    go("/jobs");
  }

  await show();
  follow();
  return [
    h(
      "div",
      { class: "intro" },
      h("h1", {}, titleOf(job.request)),
      h("p", { class: "actions" }, status, `${job.request.design.type} design · ${startOf(job)}`),
    ),
    body,
    failure,
    h(
      "div",
      { class: "actions" },
      h("a", { class: "button primary", href: `/?from=${job.id}` }, "Change and run again"),
      button("Delete", reporting(failure, remove)),
      snippets(job.request),
    ),
  ];
}

/**
 * @param {Job} job
 * @param {string} path
 * @param {AbortSignal} signal
 * @returns {Promise<Child>}
 */
async function ending(job, path, signal) {
  if (job.result) return resultCards(job.request, job.result, path, signal);
  return job.error
    ? alertOf(job.error.detail)
    : h("p", { class: "notice" }, "This job was cancelled, so it has no result.");
}
