// Uploads a file, runs a job and prints its effects, with fetch alone. Needs Node 20 or later.

import { readFile } from "node:fs/promises";

const { CAUSAL_BOUNDS_URL: url = "http://127.0.0.1:8080", CAUSAL_BOUNDS_KEY: key } = process.env;

/**
 * @param {string} path
 * @param {BodyInit} [body]
 */
async function call(path, body, type = "application/json") {
  const headers = { "Content-Type": type, ...(key && { Authorization: `Bearer ${key}` }) };
  const reply = await fetch(url + path, { method: body ? "POST" : "GET", headers, body });
  const answer = await reply.json();
  if (!reply.ok) throw new Error(answer.detail);
  return answer;
}

const read = (/** @type {string} */ name) => readFile(new URL(name, import.meta.url), "utf8");

const dataset = await call("/v1/datasets", await read("fertiliser.csv"), "text/csv");
const request = { ...JSON.parse(await read("fertiliser.json")), dataset: dataset.id };
let job = await call("/v1/jobs", JSON.stringify(request));
while (job.status === "queued" || job.status === "running") job = await call(`/v1/jobs/${job.id}?wait=30`);
if (job.status !== "succeeded") throw new Error(job.error?.detail ?? job.status);
console.log(JSON.stringify(job.result.effects, null, 2));
