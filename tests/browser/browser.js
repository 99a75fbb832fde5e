// Chromium, and the steps that a person takes on the page.

import assert from "node:assert/strict";
import { execSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { after, before } from "node:test";

import axe from "axe-core";
import { chromium } from "playwright-core";

import { root, startService } from "./service.js";

const launch = () =>
  chromium.launch({
    executablePath: process.env.CHROMIUM ?? execSync("command -v chromium", { encoding: "utf8" }).trim(),
    args: ["--disable-gpu", "--disable-quic"],
  });

/** A browser and a service for the tests of one file. */
export function setting(options) {
  const shared = {
    open: (test, path = "", context = {}) => visit(test, shared.browser, shared.service.url + path, context),
  };
  before(
    async () => ([shared.browser, shared.service] = await Promise.all([launch(), startService(options)])),
  );
  after(() => Promise.all([shared.browser.close(), shared.service.stop()]));
  return shared;
}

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
  // Spares a build of the program after each edit of the page.
  if (process.env.WEB_FROM_DISK) {
    await context.route("**/web/**", (route) =>
      route.fulfill({ path: `${root}/web/${route.request().url().split("/web/").at(-1)}` }),
    );
  }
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

export const exampleFile = (name) => readFileSync(`${root}/examples/${name}.csv`, "utf8");

export const chooseStudy = (page, title) => page.getByText(title, { exact: true }).click();

/** Opens an example, and waits until it has taken the place of any earlier form. */
export async function openExample(page, title, file) {
  await press(page, title);
  await page.locator(".notice.good", { hasText: file }).waitFor();
}

/** Uploads the fertiliser data, or `text` in their place, and sets up their instrument study. */
export async function setUpFertiliser(page, text = exampleFile("fertiliser"), name = "farms.csv") {
  await upload(page, text, name);
  await chooseStudy(page, "With an instrument");
  await giveRoles(page, [
    ["voucher", "Instrument"],
    ["fertiliser", "Treatment"],
    ["harvest", "Outcome"],
  ]);
  await page.getByLabel("Set fertiliser to").fill("120");
}

/** The control with this label, after opening the fold that holds it. */
export async function control(page, label) {
  const found = page.getByLabel(label);
  if (await found.evaluate((element) => element.closest("details")?.open === false))
    await page.locator("details", { has: found }).locator("summary").click();
  return found;
}

export const enter = async (page, label, text) => (await control(page, label)).fill(text);

export const pick = async (page, label, choice) =>
  (await control(page, label)).selectOption({ label: choice });

export const follow = (page, name) => page.getByRole("link", { name }).first().click();

/** The job that the page shows, once it has a result. */
export async function shownJob(page) {
  const alert = page.getByRole("alert");
  await page.getByRole("heading", { name: "Result" }).or(alert).first().waitFor();
  assert.deepEqual(await alert.allTextContents(), []);
  return JSON.parse((await download(page, "JSON")).text);
}

export async function run(page) {
  await press(page, "Find the bounds");
  return shownJob(page);
}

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
  return { name: file.suggestedFilename(), text: readFileSync(await file.path(), "utf8") };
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
  const cutOff = (boxes) =>
    boxes.filter((box) => box.scrollWidth > box.clientWidth).map((box) => box.ariaLabel);
  assert.deepEqual(await page.locator(".scroll").evaluateAll(cutOff), []);
}
