// Calls to the service, and the key that they carry.

import { find } from "./dom.js";

const KEY = "causal-bounds-key";
const forgetButton = find("#forget-key", HTMLButtonElement);

/** A refusal by the service. `field` is the path of the request's field at fault. */
export class Refusal extends Error {
  /**
   * @param {number} status
   * @param {{detail?: string, field?: string}} problem
   */
  constructor(status, problem) {
    super(problem.detail ?? `The service answered with status ${status}.`);
    this.status = status;
    this.field = problem.field;
  }
}

export const apiKey = () => sessionStorage.getItem(KEY) ?? localStorage.getItem(KEY);

function forgetKey() {
  sessionStorage.removeItem(KEY);
  localStorage.removeItem(KEY);
}

forgetButton.hidden = !apiKey();
forgetButton.addEventListener("click", () => {
  forgetKey();
  location.assign("/");
});

/**
 * Resolves to whether a key was given. Calls that wait at the same time share one dialog.
 * @returns {Promise<boolean>}
 */
function askForKey() {
  const dialog = find("#key-dialog", HTMLDialogElement);
  find("#key-reason", HTMLElement).textContent = apiKey()
    ? "That key is unknown or revoked."
    : "Whoever runs it can make one with: causal-bounds keys create NAME";
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((resolve) => {
    const closed = () => {
      const given = dialog.returnValue === "given";
      if (given) {
        forgetKey();
        const storage = find("#keep-key", HTMLInputElement).checked ? localStorage : sessionStorage;
        storage.setItem(KEY, find("#key", HTMLInputElement).value.trim());
        forgetButton.hidden = false;
      }
      resolve(given);
    };
    dialog.addEventListener("close", closed, { once: true });
  });
}

/**
 * @param {string} path
 * @param {RequestInit} options
 * @returns {Promise<Response>}
 */
export async function call(path, options = {}) {
  const key = apiKey();
  const headers = { ...options.headers, ...(key && { Authorization: `Bearer ${key}` }) };
  const response = await fetch(path, { ...options, headers }).catch(() => {
    throw new Error("The service cannot be reached.");
  });
  if (response.ok) return response;
  if (response.status === 401 && (await askForKey())) return call(path, options);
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
