import { spawnSync } from "node:child_process";
import { existsSync, mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { localExecutor } from "@agl/code-exec";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { executorContract } from "./contract.js";

const node = (limits = {}) => localExecutor({ language: "node", timeoutSeconds: 50, ...limits });

executorContract("local Node", "JavaScript", node);

test("a snippet sees none of our variables, and its folder goes with it", async () => {
  vi.stubEnv("OPENAI_API_KEY", "secret");
  onTestFinished(() => vi.unstubAllEnvs());
  const [key, dir] = await node().execute(["console.log(process.env.OPENAI_API_KEY)", "console.log(process.cwd())"]);
  expect(key).toBe("undefined");
  expect(dir).toContain("agl-code-");
  expect(existsSync(dir)).toBe(false);
});

test("the same error gives the same text each time, and a silent exit is told", async () => {
  const [first, second, silent] = await node().execute(["nope", "nope", "process.exit(3)"]);
  expect(first).toBe(second);
  expect(silent).toBe("The process ended with 3");
});

test("a missing interpreter is the executor's fault", async () => {
  await expect(node({ program: "no-such-python" }).execute([""])).rejects.toThrow("no-such-python did not start");
});

describe.runIf(process.platform === "linux")("leaves no process behind", () => {
  /** A snippet that starts a child in its group and one outside it, and writes the three ids to a file. */
  function family(ending) {
    const dir = mkdtempSync(join(tmpdir(), "agl-family-"));
    onTestFinished(() => rmSync(dir, { recursive: true }));
    const file = join(dir, "ids");
    const code = `
      const start = (options) => require("child_process").spawn("sleep", ["120"], { stdio: "inherit", ...options }).pid;
      const ids = [process.pid, start({ cwd: "/" }), start({ detached: true })];
      require("fs").writeFileSync("ids", ids.join());
      require("fs").copyFileSync("ids", ${JSON.stringify(`${file}.part`)});
      require("fs").renameSync(${JSON.stringify(`${file}.part`)}, ${JSON.stringify(file)});
      ${ending}`;
    // An ended process that nobody has waited for keeps its number, and loses its folder.
    const living = () =>
      readFileSync(file, "utf8")
        .split(",")
        .filter((id) => existsSync(`/proc/${id}/cwd`));
    return { code, file, living };
  }
  const patiently = { timeout: 30_000 };

  test("when the snippet ends", async () => {
    const { code, living } = family("process.exit()");
    await node().execute([code]);
    await expect.poll(living, patiently).toEqual([]);
  });

  test("when it is stopped", async () => {
    const { code, living } = family("");
    const stop = new AbortController();
    const running = node().execute([code], { signal: stop.signal });
    await expect.poll(living, patiently).toHaveLength(3);
    stop.abort();
    await expect(running).rejects.toThrow();
    await expect.poll(living, patiently).toEqual([]);
  });

  test("when our own process exits", async () => {
    const { code, file, living } = family("");
    const program = `
      import { existsSync } from "node:fs";
      import { localExecutor } from ${JSON.stringify(new URL("../dist/index.js", import.meta.url))};
      localExecutor({ language: "node", timeoutSeconds: 100 }).execute([process.argv[1]]);
      setInterval(() => existsSync(process.argv[2]) && process.exit(), 10);`;
    spawnSync(process.execPath, ["--input-type=module", "-e", program, code, file]);
    await expect.poll(living, patiently).toEqual([]);
  });
});
