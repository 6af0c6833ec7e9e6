import { existsSync, lstatSync, readdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { publint } from "publint";
import { formatMessage } from "publint/utils";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { inRepository } from "../support/agl.js";
import { available } from "../support/needs.js";
import { ENTRY_POINTS, manifestIn, PACKAGES } from "./packages.js";
import { newUser, tarballOf } from "./user.js";

const NODE_22 = process.env.AGL_TEST_NODE_22 ?? "";
const isPacked = available("packs/ (run `npm run pack`)", PACKAGES.map(tarballOf).every(existsSync));
const hasNode22 = available("Node 22 (set AGL_TEST_NODE_22)", existsSync(NODE_22));

/** With the packages of AGL that they depend on. */
function closure(names) {
  const own = PACKAGES.filter(({ name }) => names.includes(name));
  return [...new Set(own.flatMap((manifest) => [manifest, ...closure(Object.keys(manifest.dependencies ?? {}))]))];
}

test.skipIf(!isPacked).each(PACKAGES)("$name passes publint", async (manifest) => {
  const tarball = new Uint8Array(readFileSync(tarballOf(manifest))).buffer;
  const { messages, pkg } = await publint({ pack: { tarball }, level: "warning" });
  expect(messages.map((message) => formatMessage(message, pkg))).toEqual([]);
});

test.skipIf(!isPacked)("the core, a store and the baseline run from under 25 MB with no native module", async () => {
  const user = await newUser();
  onTestFinished(user.remove);
  await user.install(closure(["@agl/core", "@agl/store-memory", "@agl/algo-baseline"]));

  const files = readdirSync(user.dir, { recursive: true });
  expect(files.filter((name) => /\.(node|so|dylib|dll)$|binding\.gyp$/.test(name))).toEqual([]);
  const bytes = files.reduce((total, name) => total + lstatSync(join(user.dir, name)).size, 0);
  expect(bytes).toBeLessThan(25e6);

  const program = `
    import { baseline } from "@agl/algo-baseline";
    import { Trainer } from "@agl/core";
    import { memoryStore } from "@agl/store-memory";
    const trainer = new Trainer({ algorithm: baseline(), store: memoryStore(), logger: console });
    await trainer.fit((word) => word.length, { train: ["horse"] });`;
  writeFileSync(join(user.dir, "main.mjs"), program);
  expect(await user.run("node main.mjs")).toContain("Reward: 5");
});

describe.skipIf(!isPacked)("with every tarball installed", () => {
  let [user, printed] = [null, ""];
  const importAll = ENTRY_POINTS.map(({ specifier }, index) => `export * as m${index} from "${specifier}";`).join("\n");

  beforeAll(async () => {
    user = await newUser();
    const tools = {
      ...manifestIn(inRepository("")).devDependencies,
      ...manifestIn(inRepository("e2e")).devDependencies,
    };
    const pinned = ["typescript", "@types/node", "@langchain/core"].map((name) => `${name}@${tools[name]}`);
    await user.install(PACKAGES, ...pinned);
    printed = await user.run("npx agl init");
    writeFileSync(join(user.dir, "all.mjs"), importAll);
  }, 600_000);
  afterAll(() => user?.remove());

  test("each has its licence and README, and the files that it reads as it runs", () => {
    const python = readdirSync(inRepository("packages/policy-torch/python")).filter((name) => /\.(py|txt)$/.test(name));
    const expected = [
      ...PACKAGES.flatMap(({ name }) => [`${name}/LICENSE`, `${name}/README.md`]),
      `@agl/device-native/prebuilds/${process.platform}-${process.arch}/kernels.node`,
      ...python.map((name) => `@agl/policy-torch/python/${name}`),
      ...["index.html", "main.js", "main.css", "THIRD-PARTY-NOTICES.txt"].map((name) => `@agl/cli/dist/page/${name}`),
    ];
    expect(expected.filter((path) => !existsSync(join(user.dir, "node_modules", path)))).toEqual([]);
  });

  test("every module loads", () => user.run("node all.mjs"));

  test("strict TypeScript accepts the starter and all declarations, and finds a wrong option", async () => {
    const misuse = `
      import { grpo } from "@agl/algo-grpo";
      // @ts-expect-error: were the types lost, this would pass.
      grpo({ steps: "many" });`;
    writeFileSync(join(user.dir, "all.mts"), importAll + misuse);
    const flags = "--noEmit --strict --noUncheckedIndexedAccess --types node";
    await user.run(`npx tsc ${flags} --target es2023 --module nodenext agl.config.ts all.mts`);
  });

  test("the starter learns on the real model, by the command that `agl init` prints", async () => {
    const train = printed.match(/^ +(npx agl train)$/m)[1];
    const { before, best } = JSON.parse(await user.run(`${train} --json`));
    expect(best.mean - before.mean).toBeGreaterThanOrEqual(0.2);
  });

  test("it runs on the native kernels, and without them on ONNX Runtime, with one line that says so", async () => {
    const program = `
      import { onnxPolicy } from "@agl/policy-onnx";
      const policy = await onnxPolicy({ model: "HuggingFaceTB/SmolLM2-135M-Instruct" }).open({ seed: 0, log: { ...console, debug() {} } });
      console.log((await policy.sample({ prompt: await policy.encode("The capital of France is"), temperature: 0, maxTokens: 1 })).text);`;
    writeFileSync(join(user.dir, "sample.mjs"), program);
    expect(await user.run("node sample.mjs")).toBe(" Paris\n");
    const prebuilds = join(user.dir, "node_modules/@agl/device-native/prebuilds");
    renameSync(prebuilds, `${prebuilds}.away`);
    onTestFinished(() => renameSync(`${prebuilds}.away`, prebuilds));
    expect(await user.run("node sample.mjs")).toMatch(/^The engine runs on ONNX Runtime.*C compiler.*\n Paris\n$/);
  });

  test.skipIf(!hasNode22)("on Node 22 every module loads, and the starter takes a step", async () => {
    await user.run("node all.mjs", NODE_22);
    const { best } = JSON.parse(await user.run("npx agl train --out short --set algorithm.steps=1 --json", NODE_22));
    expect(best.step).toBe(1);
    expect(JSON.parse(readFileSync(join(user.dir, "short/run.json"), "utf8")).versions.node).toMatch(/^v?22\./);
  });
});
