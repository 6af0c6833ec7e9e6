// Runs `agl` as you would from a terminal in this folder.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { createRequire } from "node:module";

const bin = createRequire(import.meta.url).resolve("@agl/cli/bin.js");

function start(args: string[]) {
  console.log(`\n$ agl ${args.join(" ")}`);
  const child = spawn(process.execPath, [bin, ...args], { stdio: ["ignore", "pipe", "inherit"] });
  child.stdout.pipe(process.stdout);
  // A command that fails has already said why.
  const ended = once(child, "close").then(([code]) => code && process.exit(code));
  return { child, ended };
}

export const agl = (...args: string[]) => start(args).ended;

/** Keeps `agl serve` running for as long as `work` takes, and gives it the server's base URL. */
export async function whileServing<T>(args: string[], work: (baseURL: string) => Promise<T>): Promise<T> {
  const { child, ended } = start(["serve", ...args, "--port", "0"]);
  const baseURL = await new Promise<string>((resolve) => {
    child.stdout.on("data", (text) => {
      const [, url] = /Serving .* at (http\S+\/v1)/.exec(text) ?? [];
      if (url) resolve(url);
    });
  });
  try {
    return await work(baseURL);
  } finally {
    child.kill();
    await ended;
  }
}
