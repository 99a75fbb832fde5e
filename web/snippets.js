// Buttons that copy a request as code, and show what they copied.

import { LANGUAGES } from "./code.js";
import { button, h } from "./dom.js";
import { apiKey } from "./key.js";
import { alertOf } from "./messages.js";
import { BASE, Task } from "./screen.js";

export class Snippets {
  #task = new Task();
  #code = "";
  #status = "";
  #prepare;

  /** @param {() => Promise<JobRequest | undefined>} prepare Gives nothing while the request has faults. */
  constructor(prepare) {
    this.#prepare = prepare;
  }

  /** @param {string} language */
  async #copy(language) {
    this.#code = "";
    const request = await this.#prepare();
    if (!request) return;
    const code = LANGUAGES[language]({ url: BASE, request, keyed: Boolean(apiKey()) });
    // Browsers offer no clipboard to a page that is served over plain HTTP from another machine.
    const copied = await navigator.clipboard?.writeText(code).then(
      () => true,
      () => false,
    );
    this.#code = code;
    this.#status = copied
      ? "Copied. It uses the dataset that is already uploaded."
      : "Select this and copy it.";
  }

  draw() {
    return [
      Object.keys(LANGUAGES).map((language) =>
        button(`Copy as ${language}`, () => this.#task.run(() => this.#copy(language))),
      ),
      h(
        "div",
        { class: "stack snippet" },
        alertOf(this.#task.error),
        this.#code && [
          h("p", { class: "hint", role: "status" }, this.#status),
          h("pre", { tabIndex: 0 }, this.#code),
        ],
      ),
    ];
  }
}
