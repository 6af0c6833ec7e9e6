import { once } from "node:events";
import { AglError, failureOf, hideKey, parseOptions } from "@agl/types";
import type { Sandbox } from "@e2b/code-interpreter";
import { z } from "zod";
import { createExecutor, type Executor, limitFields, type Run } from "./executor.js";

const optionsSchema = z.strictObject({
  ...limitFields,
  apiKey: z.string().min(1).optional().describe("Unset, it is E2B_API_KEY."),
  template: z.string().min(1).optional().describe("Unset, it is E2B's code interpreter."),
  dependencies: z
    .array(z.string().regex(/^[^-]/, "expected a package, not an option of pip"))
    .default([])
    .describe("What pip installs before each snippet."),
  allowInternetAccess: z.boolean().default(true).describe("`false` keeps snippets, and pip, off the internet."),
});

const INSTALL_MS = 300_000;

/** Runs each Python snippet in a new sandbox in E2B's cloud. */
export function e2bExecutor(options: z.input<typeof optionsSchema> = {}): Executor {
  const { apiKey, template, dependencies, allowInternetAccess, ...limits } = parseOptions(
    "e2bExecutor()",
    optionsSchema,
    options,
  );
  if (!allowInternetAccess && dependencies.length > 0) {
    const problem = "e2bExecutor() cannot install `dependencies` without `allowInternetAccess`.";
    throw new AglError("AGL_INVALID_OPTION", `${problem} Put them in a \`template\`.`);
  }
  // E2B ends the sandbox after this long, should this process fail to.
  const timeoutMs = limits.timeoutSeconds * 1000 + INSTALL_MS + 60_000;

  return createExecutor("Python", limits, async (run) => {
    const { Sandbox } = await import("@e2b/code-interpreter").catch((cause) => {
      const problem = "e2bExecutor() needs the package @e2b/code-interpreter.";
      throw new AglError("AGL_NOT_FOUND", `${problem} Run \`npm install @e2b/code-interpreter\`.`, { cause });
    });
    // Creation is never abandoned, since only its answer names the sandbox to destroy.
    const sandbox = await Sandbox.create({ apiKey, template, timeoutMs, allowInternetAccess }).catch(unavailable);
    try {
      run.signal.throwIfAborted();
      const aborted = once(run.signal, "abort").then(() => Promise.reject(run.signal.reason));
      return await Promise.race([runIn(sandbox, dependencies, run).catch(unavailable), aborted]);
    } finally {
      // The snippet's outcome stands whether or not this works.
      await sandbox.kill().catch(() => {});
    }
  });

  function unavailable(error: unknown): never {
    const said = hideKey(failureOf(error).message, apiKey ?? process.env.E2B_API_KEY);
    throw new AglError("AGL_UNAVAILABLE", `E2B failed: ${said}`);
  }
}

async function runIn(sandbox: Sandbox, dependencies: string[], { code, signal, start, print }: Run) {
  if (dependencies.length > 0) {
    const pip = `[sys.executable, "-m", "pip", "install", "--quiet", *${JSON.stringify(dependencies)}]`;
    const install = `import subprocess, sys\nsubprocess.run(${pip}, check=True)`;
    const { error } = await sandbox.runCode(install, { timeoutMs: INSTALL_MS });
    if (error)
      throw new Error(`pip did not install ${dependencies.join(", ")}. Check their names in \`dependencies\`.`);
  }
  signal.throwIfAborted();
  start();
  const printLine = ({ line }: { line: string }) => print(line);
  // The SDK's own limit is off, since its error cannot be told from that of a sandbox that has died.
  const { error } = await sandbox.runCode(code, { timeoutMs: 0, onStdout: printLine, onStderr: printLine });
  return error && `${error.name}: ${error.value}`;
}
