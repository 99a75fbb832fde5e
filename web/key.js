// The API key, and the dialog that asks for it.

import { h, hint } from "./dom.js";
import { render } from "./vendor/preact.js";

const KEY = "causal-bounds-key";

export const apiKey = () => sessionStorage.getItem(KEY) ?? localStorage.getItem(KEY);

export function forgetKey() {
  sessionStorage.removeItem(KEY);
  localStorage.removeItem(KEY);
}

/** @type {Promise<boolean> | undefined} */
let asking;

/** Resolves to whether a key was given. Calls that wait at the same time share one dialog. */
export const askForKey = () => (asking ??= ask().finally(() => (asking = undefined)));

/** The dialog is made anew each time, so that it never holds an earlier key. */
async function ask() {
  const dialog = document.body.appendChild(document.createElement("dialog"));
  dialog.ariaLabel = "This service needs an API key";
  const key = {
    name: "key",
    type: "password",
    autocomplete: "off",
    required: true,
    pattern: "\\s*[!-~]+\\s*",
  };
  const form = h(
    "form",
    { method: "dialog", class: "stack" },
    h("h2", {}, dialog.ariaLabel),
    hint(
      apiKey()
        ? "That key is unknown or revoked."
        : "Whoever runs it can make one with: causal-bounds keys create NAME",
    ),
    h("label", { class: "field" }, "API key", h("input", key)),
    h(
      "label",
      { class: "check" },
      h("input", { name: "keep", type: "checkbox" }),
      "Remember it on this device",
    ),
    h("button", { class: "primary", value: "given" }, "Continue"),
  );
  render(form, dialog);
  dialog.showModal();
  await new Promise((resolve) => dialog.addEventListener("close", resolve));
  const entered = new FormData(dialog.querySelector("form") ?? undefined);
  dialog.remove();
  if (dialog.returnValue !== "given") return false;
  forgetKey();
  (entered.has("keep") ? localStorage : sessionStorage).setItem(KEY, String(entered.get("key")).trim());
  return true;
}
