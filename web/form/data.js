// The first step: choosing the data, and how they are read.

import { example, upload } from "../api.js";
import { nameOf, sizeOf } from "../datasets.js";
import { actions, bullets, button, card, folded, h, hint, link, reveal } from "../dom.js";
import { labelOf } from "../labels.js";
import { alarm, faultOf, faultWords, worded } from "../messages.js";
import { plainMinus } from "../numbers.js";
import { differences } from "../paths.js";
import { redraw } from "../screen.js";
import { field, inputOf } from "./controls.js";
import { blank, draft, edit, replace, setAside } from "./draft.js";
import { draftOf } from "./form.js";

/**
 * An example's files, title and description, and the changes that make its job one plain contrast.
 * @type {[string, string, string, Partial<JobRequest>?][]}
 */
const EXAMPLES = [
  ["course", "A course and earnings", "An observational study, adjusted for covariates.", { by: undefined }],
  ["fertiliser", "Fertiliser and harvest", "A voucher lottery is the instrument for a dose."],
  ["trial", "A trial with non-compliance", "Some patients refuse the drug that they are offered."],
  ["prices", "Prices and sales", "A panel of states, where a tax moves the price."],
  [
    "smoking",
    "Smoking, tar and cancer",
    "A graph in which a hidden gene confounds.",
    { versus: { smokes: 0 } },
  ],
];

/** By dataset, the files that this page has held, to be read again with other options. */
const files = /** @type {Map<string, File>} */ (new Map());

/** @returns {Reading} */
function statedReading() {
  const options = Object.entries(draft.reading).map(([name, text]) => [
    name,
    (name === "missing" ? plainMinus(text) : text).trim(),
  ]);
  return Object.fromEntries(options.filter(([, text]) => text));
}

/**
 * Puts other data under the draft. Data that have none of its columns begin a new one.
 * @param {NonNullable<Draft["data"]>} data
 * @param {Dataset} dataset
 */
export function useData(data, dataset) {
  const { roles, awaited } = draft;
  const fits = roles.some(([name]) => dataset.columns.some((column) => column.name === name));
  if (awaited) replace(draftOf({ ...awaited, dataset: dataset.id }, dataset, data));
  else if (data.name !== draft.data?.name && roles.length && !fits) replace(blank());
  edit((draft) => ([draft.data, draft.reading] = [data, { ...data.reading }]));
}

export class DataStep {
  /** @type {{file?: File, error?: unknown} | undefined} The latest reading, until it succeeds. */
  #attempt;
  #isOver = false;

  /**
   * Only the latest of several readings counts. Resolves to whether it succeeded.
   * @param {File | undefined} file
   * @param {() => Promise<() => void>} read Gives the change to the draft.
   */
  async #attempting(file, read) {
    /** @type {{file?: File, error?: unknown}} */
    const attempt = (this.#attempt = { file });
    const showStatus = () => (redraw(), reveal(document.getElementById("data-status"), "nearest"));
    showStatus();
    const apply = await read().catch((error) => void (attempt.error = error));
    if (this.#attempt !== attempt) return false;
    if (apply) {
      this.#attempt = undefined;
      apply();
    }
    showStatus();
    return Boolean(apply);
  }

  /**
   * @param {File} file
   * @param {Reading} reading
   */
  #read(file, reading) {
    return this.#attempting(file, async () => {
      const dataset = await upload(file, reading);
      files.set(dataset.id, file);
      return () => useData({ id: dataset.id, name: file.name, reading }, dataset);
    });
  }

  /**
   * A corrected file keeps the options of the one that it replaces.
   * @param {File | undefined} file
   */
  #choose(file) {
    const isSame = [draft.data?.name, this.#attempt?.file?.name].includes(file?.name);
    if (file) this.#read(file, isSame ? statedReading() : {});
  }

  /**
   * @param {string} name
   * @param {Partial<JobRequest>} [changes]
   */
  #example(name, changes) {
    this.#attempting(undefined, async () => {
      const { file, request } = await example(name);
      const dataset = await upload(file, {});
      files.set(dataset.id, file);
      const data = { id: dataset.id, name: nameOf(dataset), reading: {} };
      return () => replace(draftOf({ ...request, ...changes, dataset: dataset.id }, dataset, data));
    });
  }

  #readAgain() {
    const file = this.#attempt?.file ?? files.get(draft.data?.id ?? "");
    const lost = new Error(`Choose ${draft.data?.name} again, so that it can be read with these options.`);
    return file ? this.#read(file, statedReading()) : this.#attempting(undefined, () => Promise.reject(lost));
  }

  /** Resolves to whether the data are what the user has asked for, reading them again if need be. */
  async settle() {
    if (this.#attempt && this.#attempt.error === undefined) {
      reveal(document.getElementById("data-status"));
      return false;
    }
    return !differences(statedReading(), draft.data?.reading).length || this.#readAgain();
  }

  /**
   * @param {Dataset | undefined} dataset
   * @param {Child} failure Why the draft's dataset cannot be had.
   */
  draw(dataset, failure) {
    const tiles = EXAMPLES.map(([name, title, about, changes]) =>
      button(
        [h("strong", {}, title), h("span", { class: "hint" }, about)],
        () => this.#example(name, changes),
        {
          class: "tile",
        },
      ),
    );
    const examples = h("div", { class: "tiles" }, tiles);
    const turnTo = (/** @type {Draft} */ other) => () => ((this.#attempt = undefined), replace(other));
    const earlier = setAside.map((other) =>
      button(`Return to your work on ${other.data?.name}`, turnTo(other)),
    );
    return card(
      "1. Data",
      this.#dropZone(),
      hint("Or use ", link("an earlier upload", "datasets"), ", or try simulated data:"),
      examples,
      h("div", { id: "data-status", class: "stack", "aria-live": "polite" }, failure, this.#status(dataset)),
      (draft.data ?? this.#attempt?.file) && this.#options(),
      actions(earlier, draft.data && button("Start afresh", turnTo(blank()))),
    );
  }

  /** @param {Dataset | undefined} dataset */
  #status(dataset) {
    const { file, error } = this.#attempt ?? {};
    if (this.#attempt && error === undefined)
      return h("label", { class: "field" }, `Reading ${file?.name ?? "the example"}…`, h("progress", {}));
    const context = { columns: dataset?.columns.map(({ name }) => name) };
    return [
      error !== undefined &&
        alarm(file && `${file.name} cannot be read. `, faultWords(faultOf(error), context)),
      dataset && [
        h(
          "p",
          { class: "notice good" },
          error !== undefined && "Still using ",
          h("strong", {}, nameOf(dataset)),
          ` · ${sizeOf(dataset)}`,
        ),
        bullets(dataset.notes.map((note) => worded(note, context))),
      ],
    ];
  }

  #dropZone() {
    const onChange = (/** @type {Event} */ event) => {
      this.#choose(inputOf(event).files?.[0]);
      // Otherwise choosing the same file again, once corrected, would do nothing.
      inputOf(event).value = "";
    };
    const hover = (/** @type {boolean} */ isOver) => (/** @type {DragEvent} */ event) => {
      event.preventDefault();
      this.#isOver = isOver;
      redraw();
    };
    const onDrop = (/** @type {DragEvent} */ event) => {
      hover(false)(event);
      this.#choose(event.dataTransfer?.files[0]);
    };
    return h(
      "label",
      {
        class: this.#isOver ? "drop over" : "drop",
        onDragOver: hover(true),
        onDragLeave: hover(false),
        onDrop,
      },
      h("input", { type: "file", name: "dataset", class: "unseen", onChange }),
      h("strong", {}, "Drop a file here, or choose one"),
      h("span", { class: "hint" }, "CSV, TSV, Excel, Stata, Parquet, Arrow or JSON"),
    );
  }

  #options() {
    const { field: atFault, text = "" } = this.#attempt?.error ? faultOf(this.#attempt.error) : {};
    const isBlamed = (/** @type {string} */ name) => name === atFault || text.includes(`\`${name}\``);
    /** @param {keyof Reading} name */
    const bound = (name) => ({
      name,
      value: draft.reading[name] ?? "",
      "aria-invalid": isBlamed(name),
      onInput: (/** @type {Event} */ event) => edit((draft) => (draft.reading[name] = inputOf(event).value)),
    });
    /** @type {[keyof Reading, string][]} */
    const texts = [
      ["missing", "refused, -99"],
      ["categorical", "region, wave"],
      ["numeric", "grade"],
      ["sheet", "The one with a table"],
      ["encoding", "utf-8"],
    ];
    const marks = [
      ["", "As the file shows"],
      ["point", "Point: 1,234.5"],
      ["comma", "Comma: 1.234,5"],
    ].map(([value, label]) => h("option", { value }, label));
    const onSubmit = (/** @type {Event} */ event) => (event.preventDefault(), this.#readAgain());
    const open = Object.keys(statedReading()).length > 0 || ["decimal", "sheet", "encoding"].some(isBlamed);
    return h(
      "form",
      { onSubmit },
      folded(
        { title: "Options for reading the file", open },
        h(
          "div",
          { class: "fields" },
          texts.map(([name, placeholder]) =>
            field(labelOf(name), h("input", { ...bound(name), placeholder })),
          ),
          field(labelOf("decimal"), h("select", bound("decimal"), marks)),
        ),
        actions(h("button", {}, "Read the file again")),
      ),
    );
  }
}
