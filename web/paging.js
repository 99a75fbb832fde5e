// A list that the service gives a page at a time.

import { json } from "./api.js";
import { actions, button } from "./dom.js";
import { alertOf } from "./messages.js";
import { Task } from "./screen.js";

/** @template T */
export class Pages {
  /** @type {T[]} */
  items = [];
  /** @type {string | null | undefined} */
  #next;
  #task = new Task();
  #path;

  /** @param {string} path */
  constructor(path) {
    this.#path = path;
  }

  async load() {
    /** @type {{items: T[], next: string | null}} */
    const page = await json(`${this.#path}?limit=25${this.#next ? `&after=${this.#next}` : ""}`);
    this.items.push(...page.items);
    this.#next = page.next;
  }

  /** @param {string} label */
  more(label) {
    const older = button(label, () => this.#task.run(() => this.load()), { "aria-busy": this.#task.busy });
    return [alertOf(this.#task.error), this.#next && actions(older)];
  }
}
