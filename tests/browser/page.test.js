// The main paths through the page.

import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer, request as forward } from "node:http";
import { test } from "node:test";

import {
  assertAccessible,
  chooseStudy,
  download,
  enter,
  exampleFile,
  follow,
  giveRoles,
  openExample,
  pick,
  plotOf,
  press,
  run,
  setUpFertiliser,
  setting,
  upload,
  visit,
} from "./browser.js";

/** The true mean harvest, from examples/make_data.py. */
const harvest = (kg) => 2 + 0.04 * kg - 0.0001 * kg ** 2;

const shared = setting();

test("an instrument job goes from a file to a plot, and keeps its address", async (t) => {
  const page = await shared.open(t);
  await upload(page, exampleFile("fertiliser"));
  await chooseStudy(page, "With an instrument");
  await giveRoles(page, [
    ["voucher", "Instrument"],
    ["fertiliser", "Treatment"],
    ["harvest", "Outcome"],
  ]);
  await page.getByRole("img", { name: "voucher causes fertiliser; fertiliser causes harvest" }).waitFor();
  await enter(page, "Set fertiliser to", "60, 90, 120");
  await enter(page, "Compared with fertiliser", "50");
  await pick(page, "Shape of the response", "A parabola");
  const { request, result } = await run(page);

  assert.deepEqual(request.assume.response, { type: "polynomial", degree: 2 });
  assert.deepEqual(
    result.effects.map(({ at }) => at.fertiliser),
    [60, 90, 120],
  );
  for (const { at, interval } of result.effects) {
    const truth = harvest(at.fertiliser) - harvest(50);
    assert.ok(interval.lower < truth && truth < interval.upper);
  }
  await page.getByText(result.assumptions[0]).waitFor();

  await page.getByRole("link", { name: "Past jobs" }).click();
  await page.getByRole("link", { name: "Effect of fertiliser on harvest" }).first().click();
  await page.reload();
  await plotOf(page);
  // As for someone who was sent the address.
  await page.evaluate(() => sessionStorage.clear());
  await page.reload();
  await follow(page, "Change and run again");
  assert.equal(await page.getByLabel("Set fertiliser to").inputValue(), "60, 90, 120");
  assert.deepEqual((await run(page)).request, request);
});

test("a graph job goes from a dropped file to a plot", async (t) => {
  const page = await shared.open(t);
  const dataTransfer = await page.evaluateHandle((text) => {
    const transfer = new DataTransfer();
    transfer.items.add(new File([text], "smoking.csv"));
    return transfer;
  }, exampleFile("smoking"));
  await page.getByText("Drop a file").dispatchEvent("drop", { dataTransfer });
  await chooseStudy(page, "Any graph");
  await giveRoles(page, [
    ["smokes", "Treatment"],
    ["cancer", "Outcome"],
    ["people", "Count of rows"],
  ]);
  await page.getByRole("textbox", { name: "Graph" }).fill("smokes -> tar -> smokes");
  assert.match(await page.getByRole("alert").textContent(), /cycle/);
  await page.getByRole("textbox", { name: "Graph" }).fill("smokes -> tar -> cancer; smokes <-> cancer");
  await page.getByRole("img", { name: "smokes and cancer share a hidden cause" }).waitFor();
  const [{ interval }] = (await run(page)).result.effects;
  assert.ok(0 < interval.lower && interval.lower < 0.14 && 0.14 < interval.upper);
});

test("a stated budget gets its sensitivity curve", async (t) => {
  const page = await shared.open(t);
  await press(page, "Fertiliser and harvest");
  await chooseStudy(page, "Observational, with hidden causes");
  await page.getByLabel("Limit on hidden confounding").fill("0.5");
  await run(page);
  await page.getByRole("img", { name: "as each assumption is loosened" }).evaluate((image) => image.decode());
});

test("a bad file is explained, and an option mends it", async (t) => {
  const page = await shared.open(t);
  await upload(page, "a,b\n1,2\n3,4,5\n");
  assert.match(await page.getByRole("alert").textContent(), /Line 3 has 3 fields/);

  await setUpFertiliser(page, `${exampleFile("fertiliser")}50,600,refused,4\n`);
  await page.getByText("line 2002: “refused”").waitFor();
  await press(page, "Find the bounds");
  assert.match(await page.getByRole("alert").textContent(), /^Treatment: column “fertiliser”, line 2002/);
  await enter(page, "Codes for missing values", "refused");
  await press(page, "Read the file again");
  await page.getByText("1 missing").waitFor();
  assert.equal((await run(page)).result.rows_dropped, 1);
});

test("a running job shows progress and can be cancelled", async (t) => {
  const page = await shared.open(t);
  await press(page, "Fertiliser and harvest");
  await pick(page, "Method", "Neural: a slow local search");
  await page.getByLabel("Set fertiliser to").fill(Array.from({ length: 100 }, (_, n) => 51 + n).join(" "));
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
  const rows = exampleFile("trial").split("\n").slice(1).join("\n");
  const labelled = rows.replaceAll(/^(\w+),yes/gm, `$1,${formula}`).replaceAll(/^(\w+),no/gm, `$1,${image}`);
  const page = await shared.open(t);
  await upload(page, `__proto__,${script},${formula},people\n${labelled}`, `${image}.csv`);
  await chooseStudy(page, "With an instrument");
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

  const cells = (await download(page, "CSV")).text.split(/[,\n]/);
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
  const page = await shared.open(t);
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
    const page = await shared.open(t, "", { colorScheme, viewport: { width, height: 800 } });
    await openExample(page, "A trial with non-compliance", "trial.csv");
    await run(page);
    await follow(page, "Analysis");
    await openExample(page, "Fertiliser and harvest", "fertiliser.csv");
    await assertAccessible(page);
    await run(page);
    await plotOf(page);
    await press(page, "Copy as curl");
    await assertAccessible(page);
    await page.getByRole("link", { name: "Past jobs" }).click();
    await page.getByRole("heading", { name: "Past jobs" }).waitFor();
    await assertAccessible(page);
    for (const job of [1, 2]) await page.getByLabel(`Compare job ${job}`, { exact: true }).check();
    await follow(page, "Compare the two");
    await page.getByRole("heading", { name: "What differs" }).waitFor();
    await assertAccessible(page);
    await follow(page, "Datasets");
    await page.getByRole("heading", { name: "Datasets" }).waitFor();
    await assertAccessible(page);
  });
}

test("every screen works under a path prefix", async (t) => {
  const strays = [];
  const proxy = createServer((request, response) => {
    if (!request.url.startsWith("/bounds/")) return (strays.push(request.url), response.end());
    const { method, headers } = request;
    const inner = forward(shared.service.url + request.url.slice("/bounds".length), { method, headers });
    inner.on("response", (reply) => reply.pipe(response.writeHead(reply.statusCode, reply.headers)));
    request.pipe(inner.on("error", () => response.destroy()));
  });
  await once(proxy.listen(0, "127.0.0.1"), "listening");
  t.after(() => proxy.close().closeAllConnections());
  const base = `http://127.0.0.1:${proxy.address().port}/bounds`;
  const page = await visit(t, shared.browser, `${base}/`);
  await press(page, "A trial with non-compliance");
  await run(page);
  await page.reload();
  await plotOf(page);
  await press(page, "Copy as curl");
  await page.getByText(`url="${base}"`).waitFor();
  await follow(page, "Datasets");
  await page.reload();
  await page.getByText("trial.csv").first().waitFor();
  await page.goto(`${base}/docs`);
  await page.locator(".opblock-summary", { hasText: "List jobs" }).click();
  const [listing] = await Promise.all([page.waitForResponse(/v1\/jobs/), press(page, "Execute")]);
  assert.ok((await listing.json()).items.length > 0);
  assert.deepEqual(strays, []);
});
