// Results, past jobs and datasets.

import assert from "node:assert/strict";
import { test } from "node:test";

import {
  chooseStudy,
  download,
  enter,
  exampleFile,
  follow,
  openExample,
  plotOf,
  press,
  run,
  setUpFertiliser,
  setting,
  upload,
} from "./browser.js";
import { REFUTED, columns, names, simulated } from "./tables.js";

const shared = setting();
const sum = (record) => Object.values(record).reduce((total, value) => total + value, 0);
const instrumented = (instruments, more = {}) => ({
  design: { type: "instrument", instruments },
  treatments: ["x"],
  outcome: "y",
  at: [{ x: 1 }],
  versus: { x: 0 },
  sensitivity: false,
  ...more,
});
const TRIAL = {
  design: { type: "instrument", instruments: ["offered"] },
  treatments: ["treated"],
  outcome: "recovered",
  count: "people",
  versus: { treated: 0 },
};

async function show(t, table, request) {
  const job = await shared.service.job(table, request);
  assert.equal(job.error, null);
  const page = await shared.open(t, `/jobs/${job.id}`);
  await plotOf(page);
  return [page, job];
}

const cells = (page, table, column) =>
  page.getByRole("region", { name: table }).locator(`td[data-label="${column}"]`).allTextContents();

/** Adds a treatment that `push` moves, and a confounded outcome. */
function outcomes(noise, push) {
  const hidden = noise();
  const x = push + hidden + noise();
  return { x, y: x + hidden + noise() };
}

for (const [title, make, request] of [
  [
    "61 instruments",
    (noise) => ((z) => ({ ...z, ...outcomes(noise, sum(z) / 4) }))(columns("z", 61, noise)),
    instrumented(names("z", 61)),
  ],
  [
    "an instrument with 80 labels",
    (noise, row) => ({ z: `judge ${row % 80}`, ...outcomes(noise, (row % 80) / 20) }),
    instrumented(["z"]),
  ],
  [
    "three clusters",
    (noise, row) => ((z) => ({ ...z, site: row % 3, ...outcomes(noise, sum(z)) }))(columns("z", 4, noise)),
    instrumented(names("z", 4), { cluster: "site" }),
  ],
]) {
  test(`a result with ${title} is shown`, async (t) => {
    const [page] = await show(t, simulated(1600, make), request);
    assert.match((await cells(page, "Slopes", "2SLS"))[0], /^\d/);
    assert.equal(await page.getByRole("alert").count(), 0);
  });
}

test("140 weak instruments and two treatments show an F near 1", async (t) => {
  const table = simulated(1500, (noise) => ({
    ...columns("z", 140, noise),
    w: noise(),
    ...outcomes(noise, 0),
  }));
  const [page] = await show(t, table, instrumented(names("z", 140), { treatments: ["x", "w"] }));
  const figures = await cells(page, "Slopes", "First-stage F");
  assert.equal(figures.length, 2);
  for (const figure of figures) assert.ok(Math.abs(parseFloat(figure) - 1) < 0.5, figure);
});

test("the neural method's values are marked as attained, and not as bounds", async (t) => {
  const table = simulated(300, (noise) => ((z) => ({ z, ...outcomes(noise, 2 * z) }))(noise()));
  const method = { type: "neural", rounds: 5, restarts: 1 };
  const assume = { response: { type: "polynomial", degree: 1 } };
  const [page, { result }] = await show(t, table, instrumented(["z"], { method, assume }));
  assert.equal(result.effects[0].status, "attained");
  const figures = page.locator("section", { has: page.getByRole("heading", { name: "Figures" }) });
  assert.ok((await figures.getByRole("columnheader").allTextContents()).includes("Attained"));
  assert.doesNotMatch(await figures.textContent(), /Bounds|data and assumptions allow/);
  assert.match(await page.locator(".headline").textContent(), /attained/);
});

test("a contrast's table and headline name the outcome and the comparison", async (t) => {
  const [page, { result }] = await show(t, exampleFile("trial"), TRIAL);
  assert.deepEqual(await cells(page, "Change in the mean of recovered", "Compared with"), ["treated = 0"]);
  const { lower, upper } = result.effects[0].interval;
  const headline = await page.locator(".headline").textContent();
  assert.ok(
    headline.startsWith(
      `treated = 1 against treated = 0${Number(lower.toFixed(3))} to ${Number(upper.toFixed(3))}`,
    ),
    headline,
  );
});

test("a warning uses the page's labels, and leads to the control", async (t) => {
  const page = await shared.open(t);
  await setUpFertiliser(page);
  await chooseStudy(page, "Observational, with hidden causes");
  await run(page);
  assert.equal(await page.locator(".headline .figure").textContent(), "Not limited");
  assert.doesNotMatch(await page.locator("main").innerText(), /`|max_confounding/);
  await follow(page, "Limit on hidden confounding");
  const limit = page.getByRole("textbox", { name: "Limit on hidden confounding" });
  assert.ok(
    await limit.evaluate((input) => input === document.activeElement && input.ariaInvalid === "true"),
  );
});

test("a lost fetch is sent again, and a lasting fault hides only its own part", async (t) => {
  const [page] = await show(t, exampleFile("trial"), TRIAL);
  await page.route("**/reading.txt", (route) => route.abort(), { times: 1 });
  await page.reload();
  await page.locator(".reading").waitFor();

  await page.route("**/reading.txt", (route) => route.abort());
  await page.reload();
  await page.getByRole("alert").waitFor();
  await plotOf(page);
  await page.unroute("**/reading.txt");
  await press(page, "Try again");
  await page.locator(".reading").waitFor();
});

test("past jobs show their file, what differed, the figure and the effect's status", async (t) => {
  const page = await shared.open(t);
  await setUpFertiliser(page, undefined, "plots.csv");
  await run(page);
  await follow(page, "Change and run again");
  await enter(page, "Direct effect of voucher", "0.002");
  await run(page);
  const figure = await page.locator(".headline .figure").textContent();
  await shared.service.job(REFUTED, TRIAL);

  await follow(page, "Past jobs");
  const rows = page.locator("tbody tr");
  assert.equal(await rows.nth(0).locator(".badge").textContent(), "rejected");
  await rows.nth(1).getByText("plots.csv").waitFor();
  await rows.nth(1).getByText("Direct effect of voucher: 0.002").waitFor();
  await rows.nth(1).getByText(figure).waitFor();

  for (const row of [1, 2]) await rows.nth(row).getByRole("checkbox").check();
  await follow(page, "Compare the two");
  await page.getByRole("region", { name: "Differences" }).waitFor();
  assert.deepEqual(await page.locator("td").allTextContents(), [
    "Direct effect of voucher",
    "not stated",
    "0.002",
  ]);
  assert.equal(await page.locator(".headline .figure").last().textContent(), figure);
});

test("a double click on older jobs repeats no row", async (t) => {
  const { request } = await shared.service.job(exampleFile("trial"), { ...TRIAL, sensitivity: false });
  for (let count = 0; count < 30; count++) await shared.service.job("", request);
  const page = await shared.open(t, "/jobs");
  const older = page.getByRole("button", { name: "Show older jobs" });
  await older.evaluate((button) => (button.click(), button.click()));
  await older.waitFor({ state: "detached" });
  const { items } = await (await fetch(`${shared.service.url}/v1/jobs`)).json();
  const shown = await page
    .locator("tbody a")
    .evaluateAll((links) => links.map(({ href }) => href.slice(-36)));
  assert.deepEqual(
    shown,
    items.map(({ id }) => id),
  );
});

test("a dataset is listed under its file's name, reused and deleted", async (t) => {
  const page = await shared.open(t);
  await setUpFertiliser(page, undefined, "Ernte für 2024.csv");
  const job = await run(page);
  await follow(page, "Analysis");
  await openExample(page, "A trial with non-compliance", "trial.csv");
  await follow(page, "Datasets");
  const row = page.getByRole("row", { name: "Ernte für 2024.csv" });
  await row.getByRole("link", { name: "Analyse" }).click();
  await page.getByLabel("Role of harvest").waitFor();

  await follow(page, "Datasets");
  page.once("dialog", (dialog) => dialog.accept());
  await row.getByRole("button", { name: "Delete" }).click();
  await row.waitFor({ state: "detached" });
  await follow(page, "Analysis");
  assert.match(await page.getByRole("alert").textContent(), /no longer on the service/);

  await page.goto(`${shared.service.url}/jobs/${job.id}`);
  await follow(page, "Change and run again");
  await page.getByText("That job's file is no longer").waitFor();
  await upload(page, exampleFile("fertiliser"));
  const { request } = await run(page);
  assert.deepEqual({ ...request, dataset: job.request.dataset }, job.request);
});

test("every plot downloads in light colours, under a name that says what it is", async (t) => {
  const page = await shared.open(t, "", { colorScheme: "dark" });
  await press(page, "Fertiliser and harvest");
  await run(page);
  for (const chart of ["effects", "sensitivity"]) {
    const { name, text } = await download(page, `${chart} plot`);
    assert.equal(name, `effect-of-fertiliser-on-harvest-${chart}.svg`);
    assert.match(text, /<svg/);
    assert.doesNotMatch(text, /prefers-color-scheme/);
  }
});
