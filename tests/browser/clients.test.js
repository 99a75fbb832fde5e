// Every way of calling a service that needs a key gives the figures of the `run` command.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { after, before, test } from "node:test";

import { launch, plotOf, press, visit } from "./browser.js";
import { program, root, startService } from "./service.js";

const examples = `${root}/examples`;
const python = `${root}/tests/browser/.venv/bin`;
const local = execFileSync(program, [
  "run",
  `${examples}/fertiliser.json`,
  `${examples}/fertiliser.csv`,
  "--json",
]);
const { effects } = JSON.parse(local);

function assertSameBounds(printed) {
  const numbers = printed.match(/-?\d+\.\d+(e-?\d+)?/g).map(Number);
  assert.ok(effects.length > 1);
  for (const end of effects.flatMap(({ interval }) => [interval.lower, interval.upper])) {
    assert.ok(
      numbers.some((number) => Math.abs(number - end) < 1e-5),
      `${end} is not in ${printed}`,
    );
  }
}

let service;
before(async () => (service = await startService({ keyed: true })));
after(() => service.stop());

for (const [runner, name] of [
  [`${python}/python`, "bounds.py"],
  ["node", "bounds.mjs"],
  ["bash", "bounds.sh"],
]) {
  test(`examples/${name} runs`, () => assertSameBounds(service.run(runner, [`${examples}/${name}`])));
}

test("a client generated from openapi.yaml completes a job", () => {
  const options = ["--url", `${service.url}/openapi.yaml`, "--meta", "none", "--output-path", "generated"];
  service.run(`${python}/openapi-python-client`, [
    "generate",
    ...options,
    "--config",
    `${root}/tests/browser/generator.yaml`,
  ]);
  const script = readFileSync(`${root}/tests/browser/use_generated.py`);
  assertSameBounds(service.run(`${python}/python`, ["-", examples], script));
});

test("the page asks for a key, and the code that it copies works", async (t) => {
  const browser = await launch();
  const page = await visit(t, browser, service.url);
  t.after(() => browser.close());
  await press(page, "Fertiliser and harvest");
  await page.getByLabel("API key", { exact: true }).fill("wrong");
  await press(page, "Continue");
  await page.getByText("unknown or revoked").waitFor();
  await page.getByLabel("API key", { exact: true }).fill(service.key);
  await press(page, "Continue");

  async function runCopies() {
    const runners = { curl: ["bash"], Python: [`${python}/python`], R: ["Rscript", "-"] };
    for (const [language, [runner, ...args]] of Object.entries(runners)) {
      await press(page, `Copy as ${language}`);
      await page.getByText("Copied.").waitFor();
      const code = await page.evaluate(() => navigator.clipboard.readText());
      assert.ok(!code.includes(service.key));
      assertSameBounds(service.run(runner, args, code));
    }
  }
  await runCopies();
  await press(page, "Find the bounds");
  await plotOf(page);
  // A stored request has every default filled in.
  await runCopies();
});
