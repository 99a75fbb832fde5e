// Calls to the service.

import { apiKey, askForKey } from "./key.js";
import { address, loaded } from "./screen.js";

/** A refusal by the service. `field` is the path of the request's field at fault. */
export class Refusal extends Error {
  /**
   * @param {number} status
   * @param {Partial<Schemas["Problem"]>} problem
   */
  constructor(status, problem) {
    super(problem.detail ?? `The service answered with status ${status}.`);
    this.status = status;
    this.field = problem.field ?? undefined;
  }
}

/**
 * @param {string} path
 * @param {RequestInit} options
 * @returns {Promise<Response>}
 */
export async function call(path, options = {}) {
  const key = apiKey();
  const headers = { ...options.headers, ...(key && { Authorization: `Bearer ${key}` }) };
  const send = () => fetch(address(path), { ...options, headers });
  // Reading changes nothing, so a lost one is simply sent again.
  const response = await (options.method ? send() : send().catch(send)).catch(() => {
    throw new Error("The service cannot be reached.");
  });
  if (response.ok) return response;
  if (response.status === 401 && (key !== apiKey() || (await askForKey()))) return call(path, options);
  throw new Refusal(response.status, await response.json().catch(() => ({})));
}

/**
 * @param {string} path
 * @param {RequestInit} [options]
 */
export const json = async (path, options) => (await call(path, options)).json();

/**
 * @param {string} path
 * @param {object} body
 */
export const post = (path, body) =>
  json(path, { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) });

/** @param {string} id */
export const jobPath = (id) => `v1/jobs/${encodeURIComponent(id)}`;

/** @param {string} id */
export const datasetPath = (id) => `v1/datasets/${encodeURIComponent(id)}`;

/**
 * @param {string} id
 * @returns {import("./screen.js").Loading<Dataset>}
 */
export const datasetOf = (id) => loaded(datasetPath(id), () => json(datasetPath(id)));

/**
 * @param {File} file
 * @param {Reading} reading
 * @returns {Promise<Dataset>}
 */
export async function upload(file, reading) {
  // A browser that is refused while still sending may see only a broken connection, so the key is tried first.
  await call("v1/datasets?limit=1");
  const body = new FormData();
  body.set("file", file);
  return json(`v1/datasets?${new URLSearchParams(reading)}`, { method: "POST", body });
}

/**
 * @param {string} name
 * @returns {Promise<{file: File, request: Omit<JobRequest, "dataset">}>}
 */
export async function example(name) {
  const data = await (await call(`examples/${name}.csv`)).blob();
  return { file: new File([data], `${name}.csv`), request: await json(`examples/${name}.json`) };
}
