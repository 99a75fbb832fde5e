// Chromium, and the steps that a person takes on the page.

import assert from "node:assert/strict";
import { execSync } from "node:child_process";
import { readFileSync } from "node:fs";

import axe from "axe-core";
import { chromium } from "playwright-core";

export const launch = () =>
  chromium.launch({
    executablePath: process.env.CHROMIUM ?? execSync("command -v chromium", { encoding: "utf8" }).trim(),
    args: ["--disable-gpu", "--disable-quic"],
  });

/** Opens a page. The test fails if it throws, breaks its content policy or calls another address. */
export async function visit(test, browser, url, options = {}) {
  const context = await browser.newContext({
    permissions: ["clipboard-read", "clipboard-write"],
    ...options,
  });
  const page = await context.newPage();
  const faults = [];
  const { origin } = new URL(url);
  const isOutside = (address) => address.protocol.startsWith("http") && address.origin !== origin;
  await context.route(isOutside, (route) => {
    faults.push(route.request().url());
    return route.abort();
  });
  page.on("pageerror", (error) => faults.push(error.message));
  page.on("console", (message) => message.text().includes("Content Security") && faults.push(message.text()));
  test.after(async () => {
    await context.close();
    assert.deepEqual(faults, []);
  });
  await page.goto(url);
  return page;
}

export const upload = (page, text, name = "data.csv") =>
  page.getByLabel("Drop a file").setInputFiles({ name, mimeType: "text/csv", buffer: Buffer.from(text) });

export async function giveRoles(page, roles) {
  for (const [column, label] of roles) {
    await page.getByLabel(`Role of ${column}`, { exact: true }).selectOption({ label });
  }
}

export const press = (page, name) => page.getByRole("button", { name }).click();

/** Waits until the browser has decoded the plot, which it does only for well-formed SVG. */
export async function plotOf(page) {
  const plot = page.getByRole("img", { name: "Plot of the effects" });
  await plot.evaluate((image) => image.decode());
  return plot;
}

export async function download(page, name) {
  const [file] = await Promise.all([page.waitForEvent("download"), press(page, `Download ${name}`)]);
  return readFileSync(await file.path(), "utf8");
}

export async function assertAccessible(page) {
  await page.evaluate(axe.source);
  const { violations } = await page.evaluate(() => globalThis.axe.run());
  assert.deepEqual(
    violations.flatMap(({ id, nodes }) => nodes.map(({ html }) => `${id}: ${html}`)),
    [],
  );
  assert.ok(
    await page.evaluate(() => document.documentElement.scrollWidth <= innerWidth),
    "the page scrolls sideways",
  );
}
