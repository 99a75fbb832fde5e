// The user's work. It is saved at every change, and nothing replaces it without setting it aside.

import { redraw } from "../screen.js";

const KEY = "causal-bounds-drafts-1";
const MOST_SET_ASIDE = 5;

/** @returns {Draft} */
export const blank = () => ({ reading: {}, roles: [], answers: {}, carried: [], edited: false });

/** @type {Draft[]} */
const saved = JSON.parse(sessionStorage.getItem(KEY) ?? "[]");
export let [draft = blank(), ...setAside] = saved;

export function save() {
  sessionStorage.setItem(KEY, JSON.stringify([draft, ...setAside]));
  redraw();
}

/** @param {(draft: Draft) => unknown} change */
export function edit(change) {
  change(draft);
  [draft.edited, draft.job] = [true, undefined];
  save();
}

/** @param {Draft} next */
export function replace(next) {
  const earlier = [draft, ...setAside].filter((other) => other.edited && other.data && other !== next);
  [draft, setAside] = [next, earlier.slice(0, MOST_SET_ASIDE)];
  save();
}

/**
 * The options that a dataset was read with, if this tab read it.
 * @param {string} id
 */
export const readingOf = (id) => [draft, ...setAside].find(({ data }) => data?.id === id)?.data?.reading;
