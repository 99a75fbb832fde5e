// Every way of calling a service that needs a key gives the figures of the `run` command.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { test } from "node:test";

import { plotOf, press, setting, upload } from "./browser.js";
import { program, root } from "./service.js";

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

const shared = setting({ keyed: true });

for (const [runner, name] of [
  [`${python}/python`, "bounds.py"],
  ["node", "bounds.mjs"],
  ["bash", "bounds.sh"],
]) {
  test(`examples/${name} runs`, () => assertSameBounds(shared.service.run(runner, [`${examples}/${name}`])));
}

test("a client generated from openapi.yaml completes a job", () => {
  const { service } = shared;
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
  const { service } = shared;
  const page = await shared.open(t);
  await press(page, "Fertiliser and harvest");
  await page.getByLabel("API key", { exact: true }).fill("wrong");
  await press(page, "Continue");
  await page.getByText("unknown or revoked").waitFor();
  // As a paste would, this adds to whatever the field holds.
  await page.keyboard.insertText(service.key);
  await press(page, "Continue");

  async function runCopies() {
    const runners = { curl: ["bash"], Python: [`${python}/python`], R: ["Rscript", "-"] };
    for (const [language, [runner, ...args]] of Object.entries(runners)) {
      await press(page, `Copy as ${language}`);
      await page
        .locator(".snippet pre", { hasText: { curl: "curl", Python: "import", R: "httr2" }[language] })
        .waitFor();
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

async function giveKey(page) {
  await page.getByLabel("API key", { exact: true }).fill(shared.service.key);
  await press(page, "Continue");
}

test("a large upload with no key asks for one, and then goes through", async (t) => {
  const page = await shared.open(t);
  const file = `${shared.service.folder}/large.csv`;
  writeFileSync(file, `a,b\n${"1.25,2.5\n3.5,4.75\n".repeat(1_500_000)}`);
  await page.getByLabel("Drop a file").setInputFiles(file);
  await giveKey(page);
  await page.getByText("3,000,000 rows").waitFor();
});

test("the copied curl fails when the job is refused, and when it fails later", async (t) => {
  const page = await shared.open(t);
  await upload(
    page,
    `x,y\n${Array.from({ length: 400 }, (_, n) => (n % 2 ? `${n},` : `,${n}`)).join("\n")}\n`,
  );
  await giveKey(page);
  await page.getByText("Observational, with hidden causes").click();
  await page.getByLabel("Role of x").selectOption("treatment");
  await page.getByLabel("Role of y").selectOption("outcome");
  await press(page, "Copy as curl");
  const code = await page.locator(".snippet pre").textContent();
  assert.throws(() => shared.service.run("bash", [], code), { status: 1, stdout: /"status":"failed"/ });
  const refused = code.replace('"y"', '"absent"');
  assert.throws(() => shared.service.run("bash", [], refused), { status: 1, stdout: /no column `absent`/ });
});

test("the API reference has our title, a way back and an example job that runs", async (t) => {
  const page = await shared.open(t, "/docs");
  assert.match(await page.title(), /causal-bounds/);
  await page.locator(".opblock-summary", { hasText: "Submit a job" }).click();
  await press(page, "Execute");
  const accepted = page.waitForResponse((reply) => reply.url().endsWith("/v1/jobs"));
  await giveKey(page);
  const { id } = await (await accepted).json();
  await page.getByRole("link", { name: "Back to causal-bounds" }).click();
  await page.getByText("Drop a file").waitFor();
  await page.goto(`${shared.service.url}/jobs/${id}`);
  await plotOf(page);
});
