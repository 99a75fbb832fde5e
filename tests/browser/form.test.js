// The form keeps the user's work, means what it shows, and says what is wrong in its own words.

import assert from "node:assert/strict";
import { test } from "node:test";

import {
  chooseStudy,
  control,
  enter,
  exampleFile,
  follow,
  giveRoles,
  openExample,
  pick,
  press,
  run,
  setUpFertiliser,
  setting,
  upload,
} from "./browser.js";
import { columns, names, simulated } from "./tables.js";

const shared = setting();
const valueOf = (page, label) => page.getByLabel(label).inputValue();
const alertOf = (page) => page.getByRole("alert").textContent();

/** The request that the form stands for, without running it. */
async function requestOf(page) {
  const sent = page.waitForRequest("**/v1/jobs");
  await page.route("**/v1/jobs", (route) => route.abort(), { times: 1 });
  await press(page, "Find the bounds");
  const request = (await sent).postDataJSON();
  await page.getByText("cannot be reached").waitFor();
  return request;
}

test("work survives a reload in mid-edit, Back, another design, an example and a corrected file", async (t) => {
  const page = await shared.open(t);
  await setUpFertiliser(page);
  await enter(page, "Direct effect of voucher", "0.001");
  await enter(page, "Limit on hidden confounding", "1e");
  async function assertKept() {
    await page.locator(".notice.good", { hasText: "farms.csv" }).waitFor();
    assert.equal(await valueOf(page, "Role of voucher"), "instrument");
    assert.equal(await valueOf(page, "Set fertiliser to"), "120");
    assert.equal(await valueOf(page, "Direct effect of voucher"), "0.001");
    assert.equal(await valueOf(page, "Limit on hidden confounding"), "1e");
  }
  await page.reload();
  await assertKept();

  await follow(page, "Past jobs");
  await page.goBack();
  await assertKept();

  await chooseStudy(page, "With a mediator");
  await chooseStudy(page, "With an instrument");
  await assertKept();

  await openExample(page, "A trial with non-compliance", "trial.csv");
  await openExample(page, "Smoking, tar and cancer", "smoking.csv");
  await press(page, "Return to your work on farms.csv");
  await assertKept();

  await upload(page, "a,b\n1,2\n3,4,5\n", "farms.csv");
  await page.getByText("Still using").waitFor();
  await upload(page, `${exampleFile("fertiliser")}50,600,80,4\n`, "farms.csv");
  await page.getByText("2,001 rows").waitFor();
  await assertKept();
});

test("a missing code that is typed is applied when the job runs, or else it does not run", async (t) => {
  const page = await shared.open(t);
  await setUpFertiliser(page, exampleFile("fertiliser") + "50,600,-99,4\n".repeat(3) + "50,600,-98,4\n");
  await enter(page, "Codes for missing values", "−99");
  assert.equal((await run(page)).result.rows_dropped, 3);

  await page.goBack();
  await page.reload();
  await enter(page, "Codes for missing values", "-99, -98");
  await press(page, "Find the bounds");
  assert.match(await alertOf(page), /Choose farms.csv again/);
});

for (const [locale, plain, unclear] of [
  ["en-GB", "1.250", "1,250"],
  ["de-DE", "1,250", "1.250"],
]) {
  test(`in ${locale} a decimal comma is understood, and what may be thousands is refused`, async (t) => {
    const page = await shared.open(t, "", { locale });
    await setUpFertiliser(page);
    await (await control(page, "Limit on hidden confounding")).pressSequentially("0,2");
    await page.getByLabel("Compared with fertiliser").pressSequentially("12,5");
    await enter(page, "Steepest effect", unclear);
    await page.getByText("could be 1250 or").waitFor();
    await enter(page, "Steepest effect", plain);
    await enter(page, "Set fertiliser to", "60,5 90");
    if (locale === "en-GB") {
      await page.getByText("“60,5” is unclear").waitFor();
      await enter(page, "Set fertiliser to", "60.5 90");
    }
    const { assume, versus, at } = await requestOf(page);
    assert.deepEqual(assume, { max_confounding: 0.2, max_slope: { fertiliser: 1.25 } });
    assert.deepEqual(
      [versus, ...at],
      [12.5, 60.5, 90].map((fertiliser) => ({ fertiliser })),
    );
  });
}

test("a table of counts is asked about before it runs", async (t) => {
  const page = await shared.open(t);
  await upload(page, exampleFile("smoking"));
  await chooseStudy(page, "Observational, with hidden causes");
  await giveRoles(page, [
    ["smokes", "Treatment"],
    ["cancer", "Outcome"],
  ]);
  await press(page, "Find the bounds");
  assert.match(await alertOf(page), /whether people counts the rows/);
  await press(page, "Yes, it counts the rows");
  assert.equal((await run(page)).result.rows_used, 10000);
});

test("arrowing through a column's roles changes no other column", async (t) => {
  const page = await shared.open(t);
  await setUpFertiliser(page);
  const roles = () => page.getByLabel("Role of").evaluateAll((lists) => lists.map(({ value }) => value));
  await page.getByLabel("Role of rainfall").focus();
  for (const role of ["treatment", "outcome", "instrument", "covariate", "absorbed", "weight", "count"]) {
    await page.keyboard.press("ArrowDown");
    assert.deepEqual(await roles(), ["instrument", role, "treatment", "outcome"]);
  }
  assert.equal(await valueOf(page, "Set fertiliser to"), "120");
});

test("a setting whose control has gone is not sent", async (t) => {
  const page = await shared.open(t);
  const make = (noise, row) => {
    const dose = (row % 2) + noise();
    return { offered: row % 2, took: Number(dose > 0.5), dose, score: dose + noise() };
  };
  await upload(page, simulated(600, make), "waves.csv");
  await chooseStudy(page, "With an instrument");
  await giveRoles(page, [
    ["offered", "Instrument"],
    ["took", "Treatment"],
    ["score", "Outcome"],
  ]);
  await page.getByLabel("No defiers").check();
  await enter(page, "Direct effect of offered", "0.1");
  assert.deepEqual((await requestOf(page)).assume, { no_defiers: true, direct_effect: { offered: 0.1 } });

  await giveRoles(page, [
    ["took", "Not used"],
    ["dose", "Treatment"],
  ]);
  assert.deepEqual((await run(page)).request.assume.no_defiers, undefined);
  await page.goBack();
  await chooseStudy(page, "Observational, with hidden causes");
  assert.deepEqual((await requestOf(page)).assume, {});

  // As another sheet would, this lacks some of the columns that had roles.
  await chooseStudy(page, "With an instrument");
  const other = (noise, row) =>
    (({ offered, dose, score }) => ({ lottery: offered, dose, score }))(make(noise, row));
  await upload(page, simulated(600, other), "waves.csv");
  await giveRoles(page, [["lottery", "Instrument"]]);
  assert.deepEqual((await run(page)).request.design.instruments, ["lottery"]);
});

test("twenty covariates take two presses, and no box hides the columns", async (t) => {
  const page = await shared.open(t);
  await upload(
    page,
    simulated(50, (noise) => ({ x: noise(), y: noise(), ...columns("w", 20, noise) })),
  );
  await chooseStudy(page, "Observational");
  await giveRoles(page, [
    ["x", "Treatment"],
    ["y", "Outcome"],
  ]);
  await press(page, "Tick the 20 unused columns");
  await press(page, "Find the bounds");
  assert.match(await alertOf(page), /role for the 20 ticked columns/);
  await press(page, /^Covariate$/);
  assert.deepEqual((await requestOf(page)).covariates, names("w", 20));
  const list = page.getByRole("group", { name: "Columns" });
  assert.ok(await list.evaluate((box) => box.scrollHeight <= box.clientHeight));

  await page.getByLabel("Tick w3").click();
  await page.getByLabel("Tick w20").click({ modifiers: ["Shift"] });
  await press(page, "Not used");
  assert.deepEqual((await requestOf(page)).covariates, names("w", 2));
});

test("a refusal names and marks the control, and goes when it is mended", async (t) => {
  const page = await shared.open(t);
  await setUpFertiliser(page);
  await enter(page, "Misfit allowed", "5000");
  await page.getByText("Allow for a flawed design").click();
  await press(page, "Find the bounds");
  assert.match(await alertOf(page), /^Misfit allowed: must be from 0 to 1000/);
  const misfit = page.getByRole("textbox", { name: "Misfit allowed" });
  assert.ok(
    await misfit.evaluate((input) => input === document.activeElement && input.ariaInvalid === "true"),
  );
  await misfit.fill("0.5");
  assert.equal(await page.locator("[role=alert], [aria-invalid=true]").count(), 0);

  await giveRoles(page, [["rainfall", "Outcome"]]);
  await press(page, "Find the bounds");
  assert.match(await alertOf(page), /^Outcome: only one column .* harvest and rainfall/);
  await giveRoles(page, [["rainfall", "Covariate"]]);
  assert.equal(await page.locator("[role=alert], [aria-invalid=true]").count(), 0);
});

test("a job from the API reopens exactly, and what has no control can be ticked off", async (t) => {
  const { id, request } = await shared.service.job(exampleFile("fertiliser"), {
    design: { type: "instrument", instruments: ["voucher"] },
    treatments: ["fertiliser"],
    outcome: "harvest",
    at: [{ fertiliser: 90 }],
    assume: { response: { type: "polynomial", degree: 4 }, direct_effect: { voucher: [0, 0.001] } },
    sensitivity: false,
  });
  const page = await shared.open(t, `/?from=${id}`);
  assert.deepEqual((await run(page)).request, request);
  await page.goBack();
  await page.getByLabel("Shape of the response: polynomial; degree 4").uncheck();
  await pick(page, "Estimate", "The effect of a change, as a difference");
  const { assume, versus } = await requestOf(page);
  assert.deepEqual([assume, versus], [{ direct_effect: { voucher: [0, 0.001] } }, {}]);
});

test("on a phone, an example and a bad file each give feedback on the screen", async (t) => {
  const page = await shared.open(t, "", { viewport: { width: 360, height: 560 } });
  const isInSight = (notice) =>
    notice.evaluate((element) => {
      const { top, bottom } = element.getBoundingClientRect();
      return top >= 0 && bottom <= innerHeight;
    });
  await upload(page, "a,b\n1,2\n3,4,5\n");
  assert.ok(await isInSight(page.getByRole("alert")));
  await press(page, "A course and earnings");
  assert.ok(await isInSight(page.locator(".notice.good")));
});
