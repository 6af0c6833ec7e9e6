import { readFileSync } from "node:fs";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { aglJson, start, toyProject } from "./support/agl.js";
import { hasChromium, launch } from "./support/browser.js";
import { available } from "./support/needs.js";

const MARKUP = "<img src=x onerror=document.title=1>";
const HOSTILE = `{
  steps: 4,
  train: Array.from({ length: 8 }, (_, index) => "=1+" + index + ${JSON.stringify(MARKUP)} + "<"),
  val: ["first <", "second <"],
  adapter: { agentMatch: "solver" },
  agent: (question, { llm, tracer }) =>
    tracer.span("solving", () => ask(llm.as("greeter"), "Hi!").then(() => agent({ question }, { llm: llm.as("solver") }))),
}`;

describe.runIf(available("Chromium (set AGL_TEST_CHROMIUM)", hasChromium))("the dashboard", () => {
  let browser: Awaited<ReturnType<typeof launch>>;
  beforeAll(async () => {
    browser = await launch();
  });
  afterAll(() => browser.close());

  /** Any error in the page, and any request that leaves the dashboard, fails the test. */
  async function open(dir, args, { path = "", ...options } = {}) {
    const [url] = await start(dir, ["dashboard", ...args, "--port", "0"]).printed(/http:\/\/[\d.:]+\//);
    const page = await browser.newPage(options);
    const problems = [];
    page.on("pageerror", (error) => problems.push(error.message));
    page.on("console", (message) => message.type() === "error" && problems.push(message.text()));
    page.on("request", (request) => request.url().startsWith(url) || problems.push(request.url()));
    onTestFinished(async () => {
      await page.close();
      expect(problems).toEqual([]);
    });
    await page.goto(url + path);
    return page;
  }

  test("shows runs side by side with their diagnoses, and follows one as it trains", async () => {
    const dir = toyProject("{ valTemperature: 1 }");
    await aglJson(dir, ["train", "--out", "good"]);
    await aglJson(dir, [
      "train",
      "--out",
      "slow",
      "--set",
      "algorithm.steps=2",
      "--set",
      "algorithm.learningRate=1e-9",
    ]);
    const page = await open(dir, ["good", "slow"]);
    const [good, slow] = ["good", "slow"].map((name) =>
      page.getByRole("article").filter({ has: page.getByRole("heading", { name }) }),
    );
    await good.getByText("The model improved").waitFor();
    await slow.getByText("lr-low").waitFor();
    await page.getByRole("img", { name: "val/reward by step" }).locator("canvas").waitFor();

    await page.getByLabel("Add a chart").selectOption("train/tokens");
    await page.getByRole("img", { name: "train/tokens by step" }).waitFor();
    await aglJson(dir, ["train", "--out", "slow", "--resume", "--set", "algorithm.steps=5"]);
    await slow.getByText("step 5").waitFor();
  });

  test("shows siblings, masks and spans by keyboard alone, and keeps their text as text", async () => {
    const dir = toyProject(HOSTILE);
    await aglJson(dir, ["train", "--out", "run"]);
    const page = await open(dir, ["run"]);
    const tabTo = async (target) => {
      await target.waitFor();
      for (
        let presses = 0;
        presses < 20 && !(await target.evaluate((node) => node === document.activeElement));
        presses++
      ) {
        await page.keyboard.press("Tab");
      }
    };
    await tabTo(page.getByLabel("Views").getByRole("link", { name: "Rollouts" }));
    await page.keyboard.press("Enter");
    await tabTo(page.getByRole("spinbutton"));
    await page.keyboard.press("ArrowDown");
    await page.waitForURL(/step=3/);
    await tabTo(page.getByLabel("Groups").locator("a[href*='step=3']").nth(1));
    await page.keyboard.press("Enter");
    await page.waitForURL(/rollout=.*-2-g1-/);

    const siblings = page.getByLabel("Group", { exact: true }).getByRole("article");
    await expect.poll(() => siblings.count(), { timeout: 30_000 }).toBe(4);
    const tokens = siblings.first().locator(".token");
    expect(await tokens.evaluateAll((nodes) => nodes.map((node) => node.className))).toEqual([
      "token",
      "token trained",
    ]);
    expect(await tokens.first().getAttribute("title")).toMatch(/log-prob -5\.55/);
    expect(await siblings.first().getByLabel("Spans").innerText()).toMatch(/solving.*model call.*model call/s);
    expect(await siblings.first().innerText()).toContain(MARKUP);
    expect([await page.locator("main img").count(), await page.title()]).toEqual([0, "AGL"]);

    const [download] = await Promise.all([page.waitForEvent("download"), page.getByText("This step as CSV").click()]);
    expect(readFileSync(await download.path(), "utf8").match(/^[\w-]+,"'=1\+\d<img/gm)).toHaveLength(16);
  });

  test("shows a store's queue and workers, behind a token, in either theme", async () => {
    const dir = toyProject("{ steps: 1, concurrency: 0 }");
    const [store] = await start(dir, ["store", "--port", "0"]).printed(/http:\/\/[\d.]+:\d+/);
    const trainer = start(dir, ["train", "--store", store]);
    const page = await open(dir, ["--store", store, "--token", "secret"], { path: "t/secret/", colorScheme: "dark" });
    await page.getByRole("cell", { name: "queuing" }).first().waitFor();
    const runner = start(dir, ["runner", "--store", store]);
    await page.getByRole("cell", { name: `-${runner.child.pid}-` }).waitFor();
    await trainer.done;
    await page
      .getByRole("row", { name: /-1-val19-.*succeeded/ })
      .getByRole("link")
      .click();
    await page.getByRole("heading", { name: "Reward" }).waitFor();

    const background = () => page.evaluate(() => getComputedStyle(document.documentElement).backgroundColor);
    expect(await background()).toBe("rgb(17, 20, 24)");
    await page.getByRole("button", { name: "Light theme" }).click();
    await page.reload();
    await expect.poll(background).toBe("rgb(245, 246, 248)");
  });
});
