import { join } from "node:path";
import { sqliteStore } from "@agl/store-sqlite";
import { afterAll, beforeAll, expect, onTestFinished } from "vitest";
import { start } from "../support/agl.js";
import { hasChromium, launch } from "../support/browser.js";
import { available } from "../support/needs.js";
import { setUp } from "../support/trainer.js";

export const canBrowse = () => available("Chromium (set AGL_TEST_CHROMIUM)", hasChromium);

/** Trains the toy config into `dir/name`, in this process. */
export async function train(dir, name, changes = {}, options = {}) {
  const out = join(dir, name);
  const { store = sqliteStore(join(out, "store.sqlite")) } = changes;
  return setUp({ valTemperature: 1, saveEvery: 1000, ...changes, store })
    .fit({ out, ...options })
    .finally(() => store.close());
}

/** Starts the dashboard in `dir`, and gives its address. */
export async function serve(dir, args, port = "0") {
  const server = start(dir, ["dashboard", ...args, "--port", port]);
  const [url] = await server.printed(/http:\/\/[\d.:]+\//);
  return { ...server, url };
}

/** One browser for a suite. Any error in a page, and any request that leaves the dashboard, fails the test. */
export function useBrowser() {
  let browser: Awaited<ReturnType<typeof launch>>;
  beforeAll(async () => {
    browser = await launch();
  });
  afterAll(() => browser.close());

  return async function open({ url }, path = "", options = {}) {
    const page = await browser.newPage({ viewport: { width: 1280, height: 900 }, ...options });
    page.setDefaultTimeout(60_000);
    const problems = [];
    page.on("pageerror", (error) => problems.push(error.message));
    // The page shows a refused request to its reader, which some tests look for.
    page.on(
      "console",
      (line) => line.type() === "error" && !/^Failed to load/.test(line.text()) && problems.push(line.text()),
    );
    page.on("request", (request) => request.url().startsWith(url) || problems.push(request.url()));
    onTestFinished(async () => {
      await page.close();
      expect(problems).toEqual([]);
    });
    await page.addInitScript(recordLabels);
    await page.goto(url + path);
    return page;
  };
}

/** Keeps, on each canvas, the text last drawn on it and whether all of that text lies inside it. */
function recordLabels() {
  const { prototype } = CanvasRenderingContext2D;
  const { fillText, clearRect } = prototype;
  prototype.clearRect = function (...area) {
    Object.assign(this.canvas, { labels: [] });
    clearRect.apply(this, area);
  };
  prototype.fillText = function (text, x, y) {
    const box = this.measureText(text);
    const [left, right] = [x - box.actualBoundingBoxLeft, x + box.actualBoundingBoxRight];
    const [top, bottom] = [y - box.actualBoundingBoxAscent, y + box.actualBoundingBoxDescent];
    const fits = left >= 0 && top >= 0 && right <= this.canvas.width && bottom <= this.canvas.height;
    Object(this.canvas).labels?.push({ text, fits });
    fillText.call(this, text, x, y);
  };
}

export const labelsOf = (chart) => chart.locator("canvas").evaluate((canvas) => canvas.labels ?? []);

export const chartOf = (page, metric) =>
  page.getByRole("figure").filter({ has: page.getByRole("img", { name: `${metric} by step`, exact: true }) });

export const rowsOf = (page, table) => page.getByRole("table", { name: table, exact: true }).locator("tbody tr");

/** The text of each cell of a table's column. */
export const columnOf = (page, table, title) =>
  rowsOf(page, table).locator(`td[data-title="${title}"]`).allInnerTexts();

export const eventually = (read) => expect.poll(read, { timeout: 60_000 });
