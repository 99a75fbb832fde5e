// From a draft to its controls and request, and from a request back to a draft.

import { labelOf, valueWords } from "../labels.js";
import { canonical, differences, get, set } from "../paths.js";
import { assumptions } from "./assumptions.js";
import { blank } from "./draft.js";
import { question } from "./question.js";
import { rolesOf, study } from "./roles.js";
import { Sheet } from "./sheet.js";

/** @typedef {ReturnType<typeof formOf>} Form */

/**
 * @param {Draft} draft
 * @param {Dataset} dataset
 * @param {JobRequest} [source]
 */
export function formOf(draft, dataset, source) {
  const sheet = new Sheet(draft, dataset, source);
  const parts = { study: study(sheet), question: question(sheet), assumptions: assumptions(sheet) };
  const carried = draft.carried.map(([path, value]) => {
    const label = `${labelOf(path.join("."))}: ${valueWords(path, value)}`;
    return sheet.flag({ path, scope: "kept", label, read: () => true }, true);
  });
  for (const [path, value] of sheet.kept) set(sheet.request, path, structuredClone(value) ?? undefined);
  return {
    ...parts,
    carried,
    dataset,
    request: sheet.request,
    faults: sheet.faults,
    controls: sheet.controls,
  };
}

/**
 * A draft that gives exactly this request. What no control can show is carried along, to be ticked off.
 * @param {JobRequest} stated
 * @param {Dataset} dataset
 * @param {Draft["data"]} data
 */
export function draftOf(stated, dataset, data) {
  const request = canonical(stated);
  const sheet = new Sheet(blank(), dataset);
  /** @type {Draft} */
  const draft = { ...blank(), data, reading: { ...data?.reading } };
  draft.roles = rolesOf(request).map(([name, role]) => [sheet.columnOf(name)?.name ?? name, role]);
  const shown = formOf(draft, dataset, request).request;
  draft.carried = differences(request, shown).map((path) => [path, get(request, path)]);
  return draft;
}
