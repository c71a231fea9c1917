// Driving the console in real headless Chromium. `.ci/run` finds these tests by "in Chromium".
import assert from "node:assert/strict";
import { pathToFileURL } from "node:url";
import { openConsole } from "../../console/support.ts";

export const PHONE = { viewport: { width: 360, height: 700 } };

export const step = (page, name) => page.getByRole("treeitem", { name });
export const button = (page, name) => page.getByRole("button", { name, exact: true });
export const link = (page, name) => page.getByRole("link", { name });
export const status = (page, text) =>
  page.getByRole("status").getByText(text, { exact: true }).waitFor();
export const sees = (page, text) => page.getByText(text).first().waitFor();

/** A console for `project`, and a tab of it at `path`. */
export async function visit(browser, project, path = "runs", options = {}) {
  const web = await openConsole(project);
  const tab = await browser.tab(options);
  await tab.page.goto(web.link);
  const go = (path) => tab.page.goto(`${web.origin}/#/${path}`);
  await go(path);
  return { ...tab, web, go };
}

/** A tab with no network that shows this file. */
export async function openReport(browser, path, options = {}) {
  const tab = await browser.tab({ offline: true, ...options });
  const file = pathToFileURL(path).href;
  await tab.page.goto(file);
  return { ...tab, file };
}

export async function assertFits(page) {
  assert.equal(await page.evaluate("document.documentElement.scrollWidth"), 360, page.url());
}

/** Presses Tab until `target` has the focus, then `key` once it is no longer off. */
export async function tabTo(page, target, key = "Enter", by = "Tab") {
  await target.and(page.locator(":not([aria-disabled=true])")).waitFor();
  for (let presses = 0; !await target.evaluate((it) => it === document.activeElement); presses++) {
    assert.ok(presses < 60, `${target} cannot be reached by keyboard`);
    await page.keyboard.press(by);
  }
  await page.keyboard.press(key);
}
