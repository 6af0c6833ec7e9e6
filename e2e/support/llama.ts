// llama.cpp's server, started by the line that `agl export` prints.
import { spawn } from "node:child_process";
import { existsSync } from "node:fs";
import { availableParallelism } from "node:os";
import { delimiter, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { onTestFinished } from "vitest";
import { start } from "./agl.js";
import { available } from "./needs.js";
import { freePort, stopProcess } from "./servers.js";

const BIN = process.env.AGL_TEST_LLAMA_CPP ?? "";
export const hasLlama = available("llama.cpp (set AGL_TEST_LLAMA_CPP)", existsSync(join(BIN, "llama-server")));

/** Runs `line` as it is, in a shell. Its environment gives it a free port, and keeps it off the network. */
export async function startLlama(cwd, line, env = {}) {
  const port = await freePort();
  const child = spawn("sh", ["-c", `exec ${line}`], {
    cwd,
    stdio: ["ignore", "ignore", "pipe"],
    env: {
      LLAMA_ARG_THREADS: availableParallelism(),
      ...process.env,
      ...{ PATH: BIN + delimiter + process.env.PATH, LLAMA_ARG_PORT: port, LLAMA_OFFLINE: 1, ...env },
    },
  });
  const stop = () => stopProcess(child);
  onTestFinished(stop);
  let log = "";
  child.stderr.on("data", (chunk) => {
    log += chunk;
  });
  const url = `http://127.0.0.1:${port}`;
  while (!(await fetch(`${url}/health`).catch(() => null))?.ok) {
    if (child.exitCode !== null || child.signalCode) throw new Error(`${line} ended:\n${log}`);
    await sleep(50);
  }

  async function post(route, body) {
    const response = await fetch(url + route, { method: "POST", body: JSON.stringify(body) }).catch(() => null);
    if (!response?.ok) throw new Error(`${route} failed: ${await response?.text()}\n${log}`);
    return response.json();
  }
  /** The ids that its own template engine and tokenizer give a chat. */
  async function promptOf({ messages, tools, responseSchema: response_schema }) {
    const { prompt } = await post("/apply-template", { messages, tools, chat_template_kwargs: { response_schema } });
    return (await post("/tokenize", { content: prompt, add_special: true })).tokens;
  }
  return { url, post, promptOf, stop };
}

/** Runs the printed `agl serve` line, with this llama-server in place of the usual address, and gives its base URL. */
export async function serveInFront(cwd, line, llama, options = {}) {
  const [, ...args] = line.replaceAll("'", "").replace("http://127.0.0.1:8080", llama.url).split(" ");
  const [, baseURL] = await start(cwd, [...args, "--port", "0"], options).printed(/Serving .* at (http:\S+\/v1)/);
  return baseURL;
}
