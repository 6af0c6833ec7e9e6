// Rollouts, their errors and the queue, in Chromium.
import { cpSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { grpo } from "@agl/algo-grpo";
import { onnxPolicy } from "@agl/policy-onnx";
import { postgresStore } from "@agl/store-postgres";
import { describe, expect, onTestFinished, test } from "vitest";
import { project, readMetrics, start, toyProject } from "../support/agl.js";
import { smallEmpo2, talker } from "../support/empo2.js";
import { available } from "../support/needs.js";
import { POSTGRES_BIN, startPostgres } from "../support/postgres.js";
import { fixture } from "../support/tiny-run.js";
import { agent, ask, questions } from "../support/toy.js";
import { stepOf } from "../support/trainer.js";
import { canBrowse, columnOf, eventually, rowsOf, serve, train, useBrowser } from "./support.js";

const MARKUP = "<img src=x onerror=document.title=1>";
const ROLLOUTS = "#run=run&view=rollouts";

const copyOf = ({ rollout }) => Number(rollout.id.split("-").at(-1));
const transcriptOf = (page) => page.getByRole("region", { name: "Transcript" });
const total = (dir, metric) => readMetrics(join(dir, "run")).reduce((sum, line) => sum + (line[metric] ?? 0), 0);
const countOf = (page, count) => page.getByText(new RegExp(`^${count} rollouts?$`)).waitFor();

async function openRow(page, index = 0, table = "Rollouts") {
  await rowsOf(page, table).nth(index).getByRole("link").click();
  await transcriptOf(page).waitFor();
}

describe.runIf(canBrowse())("the dashboard's rollouts", () => {
  const open = useBrowser();

  test("are filtered, sorted and searched by keyboard, and their text stays text", async () => {
    const dir = project();
    const tasks = Array.from({ length: 4 }, (_, index) => `=1+${index}${MARKUP}`);
    const scored = (task, ctx) => ask(ctx.llm, task).then(() => 10 * stepOf(ctx) + copyOf(ctx));
    await train(dir, "run", { steps: 20, train: tasks, val: ["held out"], agent: scored });
    const page = await open(await serve(dir, ["run"]), ROLLOUTS);
    await countOf(page, 323);
    await page.getByRole("button", { name: "Next" }).press("Enter");
    await page.getByText("Page 2 of 7").waitFor();
    await page.getByLabel("Split").selectOption("train");
    await page.getByRole("button", { name: "Reward" }).press("Enter");
    await eventually(async () => (await columnOf(page, "Rollouts", "Reward")).slice(0, 5)).toEqual([
      "193",
      "193",
      "193",
      "193",
      "192",
    ]);
    await page.getByLabel("Search rollouts").pressSequentially("1+2<IMG");
    await countOf(page, 80);

    // Each key waits out a poll, which once wrote the latest step into the box.
    const step = page.getByLabel("Step", { exact: true });
    for (const key of "15") {
      await step.press(key);
      for (let polls = 0; polls < 2; polls++) await page.waitForResponse(/api\/runs/);
    }
    expect([await step.inputValue(), await columnOf(page, "Rollouts", "Reward")]).toEqual([
      "15",
      ["143", "142", "141", "140"],
    ]);

    const [download] = await Promise.all([page.waitForEvent("download"), page.getByText("These as CSV").click()]);
    expect(readFileSync(await download.path(), "utf8").match(/^[\w-]+,"'=1\+2<img/gm)).toHaveLength(4);
    await rowsOf(page, "Rollouts").nth(2).getByRole("link").press("Enter");
    await page.getByRole("heading", { name: "Step 15, training" }).waitFor();
    const marked = page.getByRole("table", { name: "Group" }).locator("[aria-current]");
    expect([await rowsOf(page, "Group").count(), await marked.locator("[data-title=Reward]").allInnerTexts()]).toEqual([
      4,
      ["141"],
    ]);
    expect(await transcriptOf(page).innerText()).toContain(MARKUP);
    expect([await page.locator("main img").count(), await page.title()]).toEqual([0, "run · AGL"]);

    await page.getByRole("link", { name: "Queue" }).click();
    await openRow(page, 0, "Latest rollouts");
    await page.getByRole("heading", { name: "Step 20, validation" }).waitFor();
    await page.goBack();
    await openRow(page, 1, "Latest rollouts");
    await page.getByRole("heading", { name: "Step 20, training" }).click();
    await eventually(() => columnOf(page, "Rollouts", "Step")).toEqual(Array(16).fill("20"));
  });

  test("are underlined only if they were trained on", async () => {
    const dir = project();
    // The first task's group ties. Of the second, only the last copy is not cut off.
    async function uneven({ index }, ctx) {
      await ask(ctx.llm, "?", { max_tokens: index === 0 || copyOf(ctx) === 3 ? 5000 : 1 });
      return index === 0 ? 1 : copyOf(ctx);
    }
    const algorithm = grpo({ steps: 1, tasksPerStep: 2, groupSize: 4, maskTruncated: true });
    await train(dir, "run", { algorithm, train: questions(2), val: undefined, agent: uneven });
    expect(["trained", "dropped/truncated", "dropped/noAdvantage"].map((name) => total(dir, `calls/${name}`))).toEqual([
      1, 3, 4,
    ]);

    const page = await open(await serve(dir, ["run"]), `${ROLLOUTS}&sort=-reward&search=question 1`);
    await eventually(() => columnOf(page, "Rollouts", "Advantage")).toEqual([
      "+1.16",
      "truncated",
      "truncated",
      "truncated",
    ]);
    await openRow(page, 1);
    const underlined = () =>
      rowsOf(page, "Group").evaluateAll((rows) => rows.map((row) => !!row.querySelector(".trained")));
    expect(await underlined()).toEqual([true, false, false, false]);
    await transcriptOf(page).getByText("cut off · not trained: truncated").waitFor();
    expect(await transcriptOf(page).locator(".turn .trained").count()).toBe(0);

    await page.goto(`${page.url().split("#")[0]}${ROLLOUTS}&search=question 0`);
    await openRow(page);
    expect([await underlined(), await columnOf(page, "Group", "Advantage")]).toEqual([
      Array(4).fill(false),
      Array(4).fill("no advantage"),
    ]);
  });

  test("of an algorithm that records nothing are not said to be trained", async () => {
    const dir = project();
    const silent = {
      name: "silent",
      run: (ctx) => ctx.launch(ctx.train[0], { copies: 2 }).results.then(() => ctx.endStep()),
    };
    await train(dir, "run", { algorithm: silent, val: undefined });
    const page = await open(await serve(dir, ["run"]), ROLLOUTS);
    await openRow(page);
    await transcriptOf(page).getByText("no record of training").waitFor();
    expect(await page.locator(".message .trained").count()).toBe(0);
  });

  test("have their errors grouped by message, with stack and cause", async () => {
    const dir = project();
    function lookUpRow(index) {
      throw new Error(`No row ${index}`, { cause: new RangeError(`The table is empty ${MARKUP}`) });
    }
    const flaky = async (task, ctx) => (copyOf(ctx) === 1 ? lookUpRow(task.index) : agent(task, ctx));
    const judge = ({ task, results }) => {
      if (task.index === 2) throw new Error("The judge is asleep.");
      return results.map(() => 0);
    };
    await train(dir, "run", { steps: 2, train: questions(4), val: undefined, agent: flaky, rewards: { judge } });
    const page = await open(await serve(dir, ["run"]), "#run=run&view=errors");
    await eventually(() => page.locator("summary").allInnerTexts()).toEqual([
      expect.stringMatching(/^8 ×\s+No row \d.*steps 1 to 2$/s),
      expect.stringMatching(/^6 ×\s+`judge` failed: The judge is asleep/),
    ]);
    expect(await page.getByRole("region", { name: "Stack" }).innerText()).toContain("at lookUpRow");
    expect(await page.getByRole("region", { name: "Cause" }).innerText()).toContain(
      `RangeError: The table is empty ${MARKUP}`,
    );
    await page.getByRole("link", { name: "question" }).first().click();
    await page.getByRole("region", { name: "Error" }).getByText("at lookUpRow").first().waitFor();
    await page.goBack();
    await page.getByRole("link", { name: "14 of 32 rollouts had an error" }).click();
    await countOf(page, 14);
  });

  test("show a real tokenizer's split characters, sampled tool calls, and a long episode at any width", async () => {
    const dir = project();
    const model = join(dir, "model");
    for (const part of ["smollm2/model", "tokenizer"]) cpSync(fixture(part), model, { recursive: true });
    // The tiny model knows nothing, so a schema and a choice hold its sampling to these words.
    const [CITY, ANSWER] = ["東京", "東京は晴れ 🌞"];
    const REPORT = `${"Clear skies. ".repeat(65)}The end of the report.`;
    async function forecaster(question, ctx) {
      const parameters = {
        type: "object",
        properties: { city: { enum: [CITY] } },
        required: ["city"],
        additionalProperties: false,
      };
      const tools = [{ type: "function", function: { name: "weather", description: "Today's weather.", parameters } }];
      const messages = [{ role: "user", content: question }];
      const chat = (options) =>
        fetch(`${ctx.llm.baseURL}/chat/completions`, {
          method: "POST",
          headers: { authorization: `Bearer ${ctx.llm.apiKey}` },
          body: JSON.stringify({ messages, max_tokens: 200, ...options }),
        }).then(async (response) => (await response.json()).choices[0].message);
      const call = await chat({ tools, tool_choice: "required", parallel_tool_calls: false });
      // Many SDKs parse the arguments and write them out again.
      call.tool_calls[0].function.arguments = JSON.stringify({ city: CITY });
      messages.push(call, { role: "tool", tool_call_id: call.tool_calls[0].id, content: REPORT });
      const answer = await ctx.tracer.span("answering", () => chat({ structured_outputs: { choice: [ANSWER] } }));
      return { reward: copyOf(ctx), output: { forecast: answer.content } };
    }
    const policy = onnxPolicy({ model });
    const algorithm = grpo({ steps: 1, tasksPerStep: 1, groupSize: 2 });
    await train(dir, "run", { policy, algorithm, agent: forecaster, train: ["Weather?"], val: ["Rain?"] });

    const page = await open(await serve(dir, ["run"]), `${ROLLOUTS}&split=train`);
    await openRow(page);
    const turns = transcriptOf(page).getByRole("article");
    expect(await turns.getByRole("button").allTextContents()).toEqual(["user", "assistant", "tool", "assistant"]);
    expect(await turns.nth(1).locator(".message").allInnerTexts()).toEqual([
      expect.stringMatching(/weather.*"東京".*<\/tool_call>/s),
      expect.stringMatching(/^→ weather\({"city": ?"東京"}\)$/),
    ]);
    expect((await turns.nth(3).locator(".token.trained").allInnerTexts()).join("")).toMatch(new RegExp(`^${ANSWER}<`));
    expect(await turns.nth(3).getByText("🌞").getAttribute("title")).toMatch(/^Tokens \d+, \d+, \d+, \d+: log-prob/);

    expect(await turns.nth(2).innerText()).not.toContain("The end of the report.");
    await turns.nth(2).getByRole("button").click();
    expect(await turns.nth(2).innerText()).toContain(REPORT);
    await page.getByRole("button", { name: "Fold all", exact: true }).click();
    await eventually(() => turns.locator(".token").count()).toBe(0);
    await page.getByRole("button", { name: "Unfold all" }).click();
    await page.getByText("Tools: weather").click();
    await page.getByText("Today's weather.").waitFor();
    await page.getByText("Timeline").click();
    expect(await page.getByLabel("Spans").innerText()).toMatch(/model call.*answering.*model call/s);
    expect(await page.getByRole("region", { name: "Result" }).innerText()).toContain(
      JSON.stringify({ forecast: ANSWER }),
    );
    expect((await transcriptOf(page).boundingBox()).width).toBeGreaterThan(1200);

    await page.setViewportSize({ width: 380, height: 800 });
    const views = ["overview", "validation", "rollouts", "errors", "queue"].map((view) => `#run=run&view=${view}`);
    for (const address of [new URL(page.url()).hash, "#", ...views]) {
      await page.goto(page.url().split("#")[0] + address);
      await page.locator("main .card").first().waitFor();
      await eventually(() => page.evaluate(() => document.documentElement.scrollWidth)).toBe(380);
    }
  });

  test("of EMPO² show the tips that a call saw, its mode and its own tip", async () => {
    const dir = project();
    const algorithm = smallEmpo2({ p: 1, q: 0 });
    await train(dir, "run", {
      algorithm,
      agent: talker(["Look.", "Go on."], (_, ctx) => copyOf(ctx)),
      train: ["cave"],
      val: undefined,
    });
    const page = await open(await serve(dir, ["run"]), `${ROLLOUTS}&step=2&outcome=trained`);
    await countOf(page, 2);
    await openRow(page);
    expect(await transcriptOf(page).innerText()).toMatch(
      /Look\..*tips?\b.*advantage.*Go on\..*observation\s+The end\./is,
    );
    expect(await page.getByRole("region", { name: "Result" }).innerText()).toMatch(/mode\non-policy-with-tips.*tip\n/s);
  });

  test("under the async schedule say which step used them, and which were never used", async () => {
    const dir = project();
    const algorithm = grpo({
      steps: 4,
      tasksPerStep: 2,
      groupSize: 4,
      schedule: "async",
      poolSize: 6,
      maxStaleness: 4,
    });
    await train(dir, "run", {
      algorithm,
      val: undefined,
      agent: (_, ctx) => ask(ctx.llm, "?").then(() => copyOf(ctx)),
    });
    const page = await open(await serve(dir, ["run"]), `${ROLLOUTS}&outcome=trained`);
    await countOf(page, total(dir, "calls/trained"));

    // The first step launches more than it can use.
    await page.getByLabel("Outcome").selectOption("");
    await page.getByLabel("Step", { exact: true }).fill("1");
    await eventually(async () => new Set(await columnOf(page, "Rollouts", "Step"))).toEqual(new Set(["1"]));
    const links = await rowsOf(page, "Rollouts")
      .getByRole("link")
      .evaluateAll((all) => all.map(({ href }) => href));
    let later = 0;
    for (const link of links.filter((href) => href.endsWith("-0"))) {
      await page.goto(link);
      await page.getByText(new URLSearchParams(new URL(link).hash).get("rollout")).waitFor();
      later += await page.getByText(/^(used|dropped) in step [2-4]$/).count();
    }
    expect(later).toBeGreaterThanOrEqual(4);
  });

  test.runIf(available("PostgreSQL", POSTGRES_BIN))("of two runs in one PostgreSQL store are kept apart", async () => {
    const [dir, postgres] = [project(), await startPostgres()];
    onTestFinished(postgres.remove);
    for (const name of ["a", "b"]) {
      await train(dir, name, {
        steps: 2,
        store: postgresStore(postgres.url),
        train: questions(4, name),
        val: questions(4, "held out"),
      });
    }
    const page = await open(await serve(dir, [".", "--store", postgres.url]), "#run=b&view=rollouts&split=train");
    await countOf(page, 32);
    expect(new Set((await columnOf(page, "Rollouts", "Task")).map((task) => task[0]))).toEqual(new Set("b"));
    await openRow(page);
    await page.getByRole("link", { name: "Validation" }).click();
    await page.getByLabel("Run to compare with").selectOption("a");
    await page.getByRole("region", { name: "Comparison" }).getByText("a", { exact: true }).waitFor();
    expect(await rowsOf(page, "Tasks").count()).toBe(4);
  });

  test("of a store on its own are shown with its workers, behind a token, in either theme", async () => {
    const dir = toyProject("{ steps: 1, concurrency: 0 }");
    const [store] = await start(dir, ["store", "--port", "0"]).printed(/http:\/\/[\d.]+:\d+/);
    const trainer = start(dir, ["train", "--store", store]);
    const page = await open(await serve(dir, ["--store", store, "--token", "secret"]), "t/secret/", {
      colorScheme: "dark",
    });
    await page.getByRole("cell", { name: "queuing" }).first().waitFor();
    const runner = start(dir, ["runner", "--store", store]);
    await page.getByRole("cell", { name: `-${runner.child.pid}-` }).waitFor();
    await trainer.done;
    await page.getByRole("link", { name: "Rollouts" }).click();
    await countOf(page, 56);
    await openRow(page);
    await page.getByRole("heading", { name: "Step 1, validation" }).waitFor();

    const background = () => page.evaluate(() => getComputedStyle(document.documentElement).backgroundColor);
    expect(await background()).toBe("rgb(17, 20, 24)");
    await page.getByRole("button", { name: "Light theme" }).click();
    await page.reload();
    await eventually(background).toBe("rgb(245, 246, 248)");
  });
});
