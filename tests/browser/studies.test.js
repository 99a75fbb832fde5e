// Each kind of study and question, from the form to its answer.

import assert from "node:assert/strict";
import { test } from "node:test";

import {
  chooseStudy,
  control,
  download,
  enter,
  exampleFile,
  follow,
  giveRoles,
  openExample,
  pick,
  press,
  run,
  setting,
  shownJob,
  upload,
} from "./browser.js";
import { simulated } from "./tables.js";

const shared = setting();
const holds = ({ interval }, truth) => interval.lower < truth && truth < interval.upper;
/** From examples/make_data.py. */
const COURSE = (1500 + 3000) / 2;

test("an observational study finds its true effect, for whoever is asked about", async (t) => {
  const page = await shared.open(t);
  await openExample(page, "A course and earnings", "course.csv");
  const { result } = await run(page);
  assert.ok(holds(result.effects[0], COURSE) && !holds(result.effects[0], 0));
  assert.match(
    await page.locator(".doubt").textContent(),
    new RegExp(`must explain ${Math.round(100 * result.robustness.value)}%`),
  );
  for (const chart of ["overlap", "contour"])
    assert.match((await download(page, `${chart} plot`)).text, /<svg/);

  await follow(page, "Change and run again");
  await pick(page, "Whose effect", "The treated");
  const treated = await run(page);
  assert.equal(treated.request.estimand.population, "treated");
  assert.ok(holds(treated.result.effects[0], COURSE));
  await page.getByText("Change in the mean of earnings, among the treated").first().waitFor();
});

test("the panel example is shown by the form's own controls", async (t) => {
  const page = await shared.open(t);
  await openExample(page, "Prices and sales", "prices.csv");
  assert.ok(await page.getByLabel("logarithm of price").isChecked());
  assert.equal(await page.getByText("Kept from the earlier job").count(), 0);
  const [effect] = (await run(page)).result.effects;
  assert.ok(holds(effect, -0.8) && !holds(effect, 0));
});

test("an instrument's model and curvature can be stated, and a rung reopens with them", async (t) => {
  const page = await shared.open(t);
  await openExample(page, "Fertiliser and harvest", "fertiliser.csv");
  await enter(page, "Set fertiliser to", "120");
  await enter(page, "Limit on curvature", "0.0004");
  const { request } = await run(page);
  assert.deepEqual(request.assume.max_curvature, { fertiliser: 0.0004 });

  const first = page.url();
  await press(page, /^Open as a job: .*never reorders/);
  await page.waitForURL((url) => url.href !== first);
  await follow(page, "Change and run again");
  assert.match(
    await page.getByLabel("Model of the instrument").locator(":checked").textContent(),
    /never reorders/,
  );
  await pick(page, "Model of the instrument", "Hidden causes do not change the effect");
  const { assume } = (await run(page)).request;
  assert.deepEqual([assume.rank_invariance, assume.homogeneous_effects], [undefined, true]);
});

test("a click on a rung opens it as a job with the rung's figures", async (t) => {
  const page = await shared.open(t);
  await upload(page, exampleFile("trial"));
  await chooseStudy(page, "With an instrument");
  await giveRoles(page, [
    ["offered", "Instrument"],
    ["treated", "Treatment"],
    ["recovered", "Outcome"],
    ["people", "Count of rows"],
  ]);
  const { request, result } = await run(page);
  assert.deepEqual(request.versus, { treated: 0 }, "a contrast is the default");
  assert.ok(result.ladder.length > 0);
  assert.equal((await download(page, "ladder plot")).name, "effect-of-treated-on-recovered-ladder.svg");
  const first = page.url();
  for (const { title, effects } of result.ladder) {
    await press(page, `Open as a job: ${title}`);
    await page.waitForURL((url) => url.href !== first);
    assert.deepEqual((await shownJob(page)).result.effects, effects);
    await follow(page, "Change and run again");
    await page.getByLabel("Role of offered").waitFor();
    assert.equal(await page.getByText("Kept from the earlier job").count(), 0);
    await page.goto(first);
  }
});

test("a panel gives an elasticity for each subgroup, with fixed effects and two clusters", async (t) => {
  const table = simulated(2400, (noise, row) => {
    const [firm, year] = [row % 60, Math.floor(row / 60)];
    const [large, price] = [firm % 2, firm / 30 + noise()];
    const sales = firm / 10 - (1 + large) * price + noise() / 2;
    return { firm, year, large, price: Math.exp(price), sales: Math.exp(sales) };
  });
  const page = await shared.open(t);
  await upload(page, table);
  await chooseStudy(page, "Observational");
  await giveRoles(page, [
    ["firm", "Fixed effect"],
    ["price", "Treatment"],
    ["sales", "Outcome"],
  ]);
  await page.getByRole("combobox", { name: /^Cluster/ }).selectOption({ label: "firm" });
  await pick(page, "Second cluster", "year");
  for (const name of ["price", "sales"]) await (await control(page, `logarithm of ${name}`)).check();
  await pick(page, "Estimate", "The effect of one more unit");
  await pick(page, "Separately for each", "value of large");
  await enter(page, "Confidence", "0.999");
  const { request, result } = await run(page);
  assert.deepEqual([request.fixed_effects, request.cluster], [["firm"], ["firm", "year"]]);
  assert.equal(result.effects.length, 2);
  for (const effect of result.effects)
    assert.ok(holds(effect, -1 - effect.group.large) && !holds(effect, -1.5));
  await page.locator(".headline", { hasText: "where large = 1" }).waitFor();
});

test("hidden confounding can be limited in each of the field's units", async (t) => {
  const page = await shared.open(t);
  await openExample(page, "A course and earnings", "course.csv");
  await chooseStudy(page, "Observational, with hidden causes");
  await enter(page, "Share of the outcome", "0.02");
  await page.getByText("Give both shares").waitFor();
  await enter(page, "Share of the treatment", "0.01");
  const shares = await run(page);
  assert.deepEqual(shares.request.assume.confounder_r2, { outcome: 0.02, treatment: 0.01 });

  await page.goBack();
  for (const side of ["outcome", "treatment"]) await enter(page, `Share of the ${side}`, "");
  await enter(page, "odds ratio", "1.2");
  const odds = await run(page);
  assert.equal(odds.request.assume.max_odds_ratio, 1.2);
  for (const { result } of [shares, odds]) {
    const [effect] = result.effects;
    assert.ok(effect.bounds.lower < effect.bounds.upper && holds(effect, COURSE));
  }
});
