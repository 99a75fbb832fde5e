// Seeded tables for the tests.

/** Standard normal draws, near enough, from Park and Miller's generator. */
function normals() {
  let state = 1;
  const uniform = () => (state = (state * 48271) % 2147483647) / 2147483647;
  return () => Array.from({ length: 12 }, uniform).reduce((sum, draw) => sum + draw, -6);
}

/** CSV whose rows `make` gives as objects, from a source of noise and the row's number. */
export function simulated(rows, make) {
  const noise = normals();
  const records = Array.from({ length: rows }, (_, row) => make(noise, row));
  return [Object.keys(records[0]), ...records.map(Object.values)].map((cells) => `${cells}\n`).join("");
}

export const names = (stem, count) => Array.from({ length: count }, (_, index) => `${stem}${index + 1}`);

/** Columns of noise. */
export const columns = (stem, count, noise) =>
  Object.fromEntries(names(stem, count).map((name) => [name, noise()]));

/** It breaks the instrumental inequality: the offer changes recovery among those who stay untreated. */
export const REFUTED = `offered,treated,recovered,people
0,0,0,900
0,0,1,20
0,1,0,40
0,1,1,40
1,0,0,20
1,0,1,800
1,1,0,90
1,1,1,90
`;
