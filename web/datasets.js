// The uploaded datasets.

import { Refusal, call, datasetOf, datasetPath } from "./api.js";
import { actions, button, h, hint, link, table } from "./dom.js";
import { alertOf } from "./messages.js";
import { counted, dated } from "./numbers.js";
import { Pages } from "./paging.js";
import { Task } from "./screen.js";

const NAMES_SHOWN = 6;

/** @param {Dataset} dataset */
export const nameOf = (dataset) => dataset.name ?? "Unnamed data";

/** @param {Dataset} dataset */
export const sizeOf = ({ rows, columns }) => `${counted(rows, "row")}, ${counted(columns.length, "column")}`;

/** @param {unknown} error */
export const isGone = (error) => error instanceof Refusal && error.status === 404;

/** @param {JobRequest} request */
export function fileOf(request) {
  const { value, error } = datasetOf(request.dataset);
  return value ? nameOf(value) : isGone(error) ? "A deleted file" : "…";
}

/** @returns {Promise<View>} */
export async function datasetsView() {
  /** @type {Pages<Dataset>} */
  const pages = new Pages("v1/datasets");
  const removal = new Task();
  await pages.load();

  /** @param {Dataset} dataset */
  async function remove(dataset) {
    if (!confirm(`Delete ${nameOf(dataset)}? Finished jobs keep their results.`)) return;
    await call(datasetPath(dataset.id), { method: "DELETE" });
    pages.items = pages.items.filter((other) => other !== dataset);
  }

  /** @param {Dataset} dataset */
  function row(dataset) {
    const names = dataset.columns.slice(0, NAMES_SHOWN).map(({ name }) => name);
    return [
      [
        h("strong", {}, nameOf(dataset)),
        hint(names.join(", "), dataset.columns.length > NAMES_SHOWN && ", …"),
      ],
      sizeOf(dataset),
      dated(dataset.created_at),
      actions(
        link("Analyse", `?dataset=${dataset.id}`, "button"),
        button("Delete", () => removal.run(() => remove(dataset))),
      ),
    ];
  }

  return () => [
    h("h1", {}, "Datasets"),
    h(
      "section",
      { class: "card stack" },
      pages.items.length
        ? table("Datasets", ["File", "Size", "Uploaded", "Actions"], pages.items.map(row))
        : h("p", {}, "There are none yet. ", link("Upload a file.", "")),
      pages.more("Show older datasets"),
    ),
    h("div", { class: "run-bar" }, alertOf(removal.error)),
  ];
}
