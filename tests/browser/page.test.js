import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { after, before, test } from "node:test";

import { assertAccessible, download, giveRoles, launch, plotOf, press, upload, visit } from "./browser.js";
import { root, startService } from "./service.js";

const example = (name) => readFileSync(`${root}/examples/${name}.csv`, "utf8");
/** The true mean harvest, from examples/make_data.py. */
const harvest = (kg) => 2 + 0.04 * kg - 0.0001 * kg ** 2;

let browser, service;
before(async () => ([browser, service] = await Promise.all([launch(), startService()])));
after(() => Promise.all([browser.close(), service.stop()]));

async function run(page) {
  await press(page, "Find the bounds");
  await plotOf(page);
  return JSON.parse(await download(page, "JSON"));
}

test("an instrument job goes from a file to a plot, and keeps its address", async (t) => {
  const page = await visit(t, browser, service.url);
  await upload(page, example("fertiliser"));
  await press(page, "Find the bounds");
  assert.match(await page.getByRole("alert").textContent(), /Treatment/);
  await giveRoles(page, [
    ["rainfall", "Outcome"],
    ["voucher", "Instrument"],
    ["fertiliser", "Treatment"],
    ["harvest", "Outcome"],
  ]);
  assert.equal(await page.getByLabel("Role of rainfall").inputValue(), "");
  await page.getByRole("img", { name: "voucher causes fertiliser; fertiliser causes harvest" }).waitFor();
  await page.getByLabel("When fertiliser is set to").fill("60, 90, 120");
  await page.getByLabel("The response is").selectOption({ label: "a parabola" });
  const { request, result } = await run(page);

  assert.deepEqual(request.assume.response, { type: "polynomial", degree: 2 });
  assert.deepEqual(
    result.effects.map(({ at }) => at.fertiliser),
    [60, 90, 120],
  );
  for (const { at, interval } of result.effects) {
    assert.ok(interval.lower < harvest(at.fertiliser) && harvest(at.fertiliser) < interval.upper);
  }
  await page.getByText(result.assumptions[0]).waitFor();

  await page.getByRole("link", { name: "Past jobs" }).click();
  await page.getByRole("link", { name: "Effect of fertiliser on harvest" }).first().click();
  await page.reload();
  await plotOf(page);
  await page.getByRole("link", { name: "Change and run again" }).click();
  assert.equal(await page.getByLabel("When fertiliser is set to").inputValue(), "60, 90, 120");
  assert.deepEqual((await run(page)).request, request);
});

test("a graph job goes from a dropped file to a plot", async (t) => {
  const page = await visit(t, browser, service.url);
  const dataTransfer = await page.evaluateHandle((text) => {
    const transfer = new DataTransfer();
    transfer.items.add(new File([text], "smoking.csv"));
    return transfer;
  }, example("smoking"));
  await page.getByText("Drop a file").dispatchEvent("drop", { dataTransfer });
  await page.getByText("I will give a graph").click();
  await giveRoles(page, [
    ["smokes", "Treatment"],
    ["cancer", "Outcome"],
    ["people", "Count of rows"],
  ]);
  await page.getByRole("textbox", { name: "Graph" }).fill("smokes -> tar -> smokes");
  assert.match(await page.getByRole("alert").textContent(), /cycle/);
  await page.getByRole("textbox", { name: "Graph" }).fill("smokes -> tar -> cancer; smokes <-> cancer");
  await page.getByRole("img", { name: "smokes and cancer share a hidden cause" }).waitFor();
  await page.getByLabel("Compared with smokes").selectOption("0");
  const [{ interval }] = (await run(page)).result.effects;
  assert.ok(0 < interval.lower && interval.lower < 0.14 && 0.14 < interval.upper);
});

test("a stated budget gets its sensitivity curve", async (t) => {
  const page = await visit(t, browser, service.url);
  await press(page, "Fertiliser and harvest");
  await page.getByText("I have neither").click();
  await page.getByLabel("Hidden confounding is at most").fill("0.5");
  await run(page);
  await page.getByRole("img", { name: "as each assumption is loosened" }).evaluate((image) => image.decode());
});

test("a bad file is explained, and an option mends it", async (t) => {
  const page = await visit(t, browser, service.url);
  await upload(page, "a,b\n1,2\n3,4,5\n");
  assert.match(await page.getByRole("alert").textContent(), /line 3 has 3 fields/);

  await upload(page, `${example("fertiliser")}50,600,refused,4\n`);
  await page.getByText("line 2002: `refused`").waitFor();
  await giveRoles(page, [
    ["voucher", "Instrument"],
    ["fertiliser", "Treatment"],
    ["harvest", "Outcome"],
  ]);
  await press(page, "Find the bounds");
  assert.match(await page.getByRole("alert").textContent(), /column `fertiliser`, line 2002/);
  await page.getByText("Options for reading the file").click();
  await page.getByLabel("Missing values").fill("refused");
  await press(page, "Read the file again");
  await page.getByText("1 missing").waitFor();
  assert.equal((await run(page)).result.rows_dropped, 1);
});

test("a running job shows progress and can be cancelled", async (t) => {
  const page = await visit(t, browser, service.url);
  await press(page, "Fertiliser and harvest");
  await page.getByText("Confidence, method and seed").click();
  await page.getByLabel("Method").selectOption({ label: "Neural: a slow local search" });
  await page
    .getByLabel("When fertiliser is set to")
    .fill(Array.from({ length: 100 }, (_, n) => 51 + n).join(" "));
  await press(page, "Find the bounds");
  await page.getByText("% done").waitFor();
  await press(page, "Cancel");
  await page.getByText("This job was cancelled").waitFor();
  const job = await (await fetch(page.url().replace("/jobs", "/v1/jobs"))).json();
  assert.equal(job.status, "cancelled");
});

test("names and labels stay text everywhere", async (t) => {
  const [script, formula] = ["<script>globalThis.ran=1</script>", "=cmd()"];
  const image = "<img src=x onerror=globalThis.ran=1>";
  const rows = example("trial").split("\n").slice(1).join("\n");
  const labelled = rows.replaceAll(/^(\w+),yes/gm, `$1,${formula}`).replaceAll(/^(\w+),no/gm, `$1,${image}`);
  const page = await visit(t, browser, service.url);
  await upload(page, `__proto__,${script},${formula},people\n${labelled}`, `${image}.csv`);
  await giveRoles(page, [
    ["__proto__", "Instrument"],
    [script, "Treatment"],
    [formula, "Outcome"],
    ["people", "Count of rows"],
  ]);
  const assertInert = async () => {
    assert.equal(await page.locator("main script, main img:not([alt])").count(), 0);
    assert.equal(await page.evaluate(() => globalThis.ran), undefined);
  };
  await assertInert();
  await run(page);
  assert.equal(await page.locator("h1").textContent(), `Effect of ${script} on ${formula}`);
  await press(page, "Copy as R");
  await assertInert();

  const cells = (await download(page, "CSV")).split(/[,\n]/);
  assert.ok(cells.includes(`'${formula}`) && !cells.some((cell) => /^"?=/.test(cell)));
  const job = page.url();
  await page.getByRole("link", { name: "Past jobs" }).click();
  await page.getByRole("link", { name: script }).waitFor();
  await assertInert();
  await page.goto(`${job.replace("/jobs", "/v1/jobs")}/plot.svg`);
  assert.equal(await page.locator("script, img").count(), 0);
  assert.ok((await page.locator("text").allTextContents()).join().includes(script));
});

test("the keyboard alone reaches a result", async (t) => {
  const page = await visit(t, browser, service.url);
  async function activate(name) {
    const target = page.getByRole("button", { name });
    for (let tabs = 0; !(await target.evaluate((button) => button === document.activeElement)); tabs++) {
      assert.ok(tabs < 60, `Tab never reaches ${name}`);
      await page.keyboard.press("Tab");
    }
    await page.keyboard.press("Enter");
  }
  await activate("A trial with non-compliance");
  await activate("Find the bounds");
  await plotOf(page);
});

for (const [colorScheme, width] of [
  ["light", 1280],
  ["dark", 360],
]) {
  test(`every view is accessible in ${colorScheme} at ${width} pixels`, async (t) => {
    const page = await visit(t, browser, service.url, { colorScheme, viewport: { width, height: 800 } });
    await press(page, "Fertiliser and harvest");
    await page.getByRole("img", { name: "voucher causes" }).waitFor();
    await assertAccessible(page);
    await run(page);
    await press(page, "Copy as curl");
    await assertAccessible(page);
    await page.getByRole("link", { name: "Past jobs" }).click();
    await page.getByRole("heading", { name: "Past jobs" }).waitFor();
    await assertAccessible(page);
  });
}

test("the API reference is served locally", async (t) => {
  const page = await visit(t, browser, `${service.url}/docs`);
  await page.getByText("Submit a job", { exact: true }).waitFor();
});
