// A new analysis: choosing the data.

import { call, json } from "./api.js";
import { alertOf, bullets, card, counted, fill, folded, h, reporting } from "./dom.js";
import { editor } from "./editor.js";
import { field } from "./fields.js";

const EXAMPLES = [
  ["fertiliser", "Fertiliser and harvest", "A voucher lottery is the instrument for a dose."],
  ["trial", "A trial with non-compliance", "Some patients refuse the drug that they are offered."],
  ["smoking", "Smoking, tar and cancer", "A graph in which a hidden gene confounds."],
];

/** With `?from=JOB` in the address, starts from that job's data and request. */
export async function startView() {
  const status = h("div", { class: "stack", "aria-live": "polite" });
  const rest = h("div", { class: "stack wide" });
  const options = readingOptions();
  /** @type {File | undefined} */
  let file;
  /** @type {JobRequest} */
  let request;
  let uploads = 0;

  /**
   * @param {string} name
   * @param {Dataset} dataset
   */
  function accept(name, dataset) {
    const size = `${counted(dataset.rows, "row")}, ${counted(dataset.columns.length, "column")}`;
    fill(
      status,
      h("p", { class: "notice good" }, h("strong", {}, name), ` · ${size}`),
      dataset.notes && bullets(dataset.notes),
    );
    fill(rest, editor(dataset, request));
  }

  async function upload() {
    if (!file) return;
    const turn = ++uploads;
    options.hidden = false;
    fill(rest);
    fill(status, h("label", { class: "field" }, `Reading ${file.name}…`, h("progress")));
    const query = new URLSearchParams();
    for (const [name, value] of new FormData(options)) if (value) query.set(name, String(value));
    try {
      const dataset = await json(`/v1/datasets?${query}`, { method: "POST", body: file });
      if (turn === uploads) accept(file.name, dataset);
    } catch (error) {
      if (turn === uploads) fill(status, alertOf(error));
    }
  }

  /**
   * @param {File | undefined} chosen
   * @param {JobRequest} start
   */
  function choose(chosen, start = { design: { type: "instrument" }, treatments: [] }) {
    if (!chosen) return;
    [file, request] = [chosen, start];
    options.reset();
    return upload();
  }

  /** @param {string} name */
  async function example(name) {
    const data = await (await call(`/examples/${name}.csv`)).blob();
    await choose(new File([data], `${name}.csv`), await json(`/examples/${name}.json`));
  }

  options.addEventListener("submit", (event) => {
    event.preventDefault();
    upload();
  });
  const from = new URLSearchParams(location.search).get("from");
  if (from) {
    await reporting(status, async () => {
      ({ request } = await json(`/v1/jobs/${encodeURIComponent(from)}`));
      accept("The earlier job's data", await json(`/v1/datasets/${request.dataset}`));
    })();
  }

  return [
    h(
      "div",
      { class: "intro" },
      h("h1", {}, "What can your data say about cause and effect?"),
      h(
        "p",
        {},
        "Hidden causes can mislead any regression. Find the range of effects that your data and your assumptions allow.",
      ),
    ),
    card(
      "1. Data",
      dropZone(choose),
      h("p", { class: "hint" }, "Or try simulated data:"),
      h(
        "div",
        { class: "tiles" },
        EXAMPLES.map(([name, title, about]) =>
          h(
            "button",
            { type: "button", class: "tile", onclick: reporting(status, () => example(name)) },
            h("strong", {}, title),
            h("span", { class: "hint" }, about),
          ),
        ),
      ),
      status,
      options,
    ),
    rest,
  ];
}

/** @param {(file: File | undefined) => unknown} choose */
function dropZone(choose) {
  const input = h("input", { type: "file", class: "unseen" });
  input.addEventListener("change", () => {
    choose(input.files?.[0]);
    // Otherwise choosing the same file again, once corrected, would do nothing.
    input.value = "";
  });
  const zone = h(
    "label",
    { class: "drop" },
    input,
    h("strong", {}, "Drop a file here, or choose one"),
    h(
      "span",
      { class: "hint" },
      "CSV, TSV, Excel, Stata, Parquet or JSON, with one row for each observation",
    ),
  );
  zone.addEventListener("dragover", (event) => {
    event.preventDefault();
    zone.classList.add("over");
  });
  zone.addEventListener("dragleave", () => zone.classList.remove("over"));
  zone.addEventListener("drop", (event) => {
    event.preventDefault();
    zone.classList.remove("over");
    choose(event.dataTransfer?.files[0]);
  });
  return zone;
}

function readingOptions() {
  /**
   * @param {string} name
   * @param {string} label
   * @param {string} placeholder
   */
  const text = (name, label, placeholder) => field(label, h("input", { name, placeholder }));
  const marks = [
    ["", "As the file shows"],
    ["point", "Point: 1,234.5"],
    ["comma", "Comma: 1.234,5"],
  ];
  return h(
    "form",
    { hidden: true },
    folded(
      "Options for reading the file",
      h(
        "div",
        { class: "fields" },
        field(
          "Decimal mark",
          h(
            "select",
            { name: "decimal" },
            marks.map(([value, label]) => h("option", { value }, label)),
          ),
        ),
        text("missing", "Missing values are also written", "refused, -99"),
        text("categorical", "Categorical columns", "region, wave"),
        text("sheet", "Sheet", "the one with a table"),
        text("encoding", "Encoding", "utf-8"),
      ),
      h("div", {}, h("button", {}, "Read the file again")),
    ),
  );
}
