import type { ChildProcessWithoutNullStreams } from "node:child_process";
import { Socket } from "node:net";
import { AglError } from "@agl/types";
import { GET_JAR, launch } from "./launch.js";
import type { Options } from "./options.js";
import { discardTypeTable, stopListening } from "./patches.js";
import { construct, decode, forget, type Handle, invoke, type Value } from "./py4j.js";

const STDERR_CHARS = 1000;

/** One simulator in a child process. The simulator's state is static, so two cannot share a JVM. */
export class Jvm {
  /** Resolves when the process has gone. */
  readonly exited: Promise<void>;
  private readonly socket = new Socket().setNoDelay().setEncoding("utf8");
  /** Those who await a line, in the order in which the lines will come. */
  private readonly waiting: { resolve(line: string): void; reject(error: unknown): void }[] = [];
  private simulator: Handle = { id: "" };
  private failure: unknown;

  static async start(options: Options): Promise<Jvm> {
    const jvm = new Jvm(await launch(options), options.timeoutSeconds);
    await jvm.connect().catch((error) => {
      jvm.end(error);
      throw error;
    });
    return jvm;
  }

  private constructor(
    private readonly child: ChildProcessWithoutNullStreams,
    private readonly timeoutSeconds: number,
  ) {
    let [stderr, unread] = ["", ""];
    child.stderr.setEncoding("utf8").on("data", (chunk) => {
      stderr = (stderr + chunk).slice(-STDERR_CHARS);
    });
    this.exited = new Promise((resolve) =>
      child.once("close", (code, signal) => {
        this.end(this.death(signal ? `was killed by ${signal}` : `exited with code ${code}`, stderr.trim()));
        resolve();
      }),
    );
    this.socket.on("data", (chunk) => {
      const lines = (unread + chunk).split("\n");
      unread = lines.pop() as string;
      for (const line of lines) this.waiting.shift()?.resolve(line);
    });
    // Whatever broke the connection, the process's exit reports it.
    this.socket.on("error", () => {}).on("close", () => child.kill("SIGKILL"));
    // An idle JVM must not keep Node running. The timer of a call does.
    for (const handle of [child, this.socket, ...(child.stdio.slice(0, 3) as Socket[])]) handle.unref();
  }

  get alive(): boolean {
    return this.failure === undefined;
  }

  /** Calls a method of the simulator's `PythonInterface`. */
  call<T extends Value>(method: string, ...args: Value[]): Promise<T> {
    return this.send(invoke(this.simulator, method, args));
  }

  /** The same for a method that returns a list. */
  async list(method: string): Promise<string[]> {
    const list = await this.call<Handle>(method);
    const size = await this.send<number>(invoke(list, "size", []));
    const items = await Promise.all(
      Array.from({ length: size }, (_, index) => this.send(invoke(list, "get", [index]))),
    );
    await this.send(forget(list));
    return items.map(String);
  }

  /** Kills the process. Every call, now or later, fails with `reason`. */
  end(reason: unknown): void {
    this.failure ??= reason;
    for (const { reject } of this.waiting.splice(0)) reject(this.failure);
    this.socket.destroy();
    this.child.kill("SIGKILL");
    // So that whoever awaits `exited` is woken.
    for (const handle of [this.child, ...(this.child.stdio.slice(1, 3) as Socket[])]) handle.ref();
  }

  private async connect(): Promise<void> {
    const { stdout } = this.child;
    let printed = "";
    const watch = (chunk: Buffer) => {
      printed += chunk;
      // The JVM's own warnings may come first. What follows is the simulator's chatter, which flows on unread.
      const port = printed.match(/^(\d+)\r?\n/m)?.[1];
      if (port === undefined) return;
      stdout.off("data", watch);
      this.waiting.shift()?.resolve(port);
    };
    stdout.on("data", watch);
    this.socket.connect(Number(await this.nextLine()), "127.0.0.1");
    await stopListening((command) => this.send(command));
    await discardTypeTable((command) => this.send(command));
    this.simulator = await this.send(construct("scienceworld.runtime.pythonapi.PythonInterface"));
  }

  private async send<T extends Value>(command: string): Promise<T> {
    const reply = this.nextLine();
    if (this.alive) this.socket.write(command);
    const { ok, value } = decode(await reply);
    if (ok) return value as T;
    const thrown = typeof value === "object" && value ? await this.send(invoke(value, "toString", [])) : value;
    // Its state may be half changed, so it plays nothing more.
    this.end(new AglError("AGL_UNAVAILABLE", `ScienceWorld failed: ${String(thrown).split("\n")[0]}`));
    throw this.failure;
  }

  private nextLine(): Promise<string> {
    if (!this.alive) return Promise.reject(this.failure);
    const timer = setTimeout(() => {
      const problem = `ScienceWorld's JVM was silent for ${this.timeoutSeconds} s, and was ended.`;
      this.end(new AglError("AGL_TIMEOUT", `${problem} Lower \`jvms\`, or raise \`timeoutSeconds\`.`));
    }, this.timeoutSeconds * 1000);
    const line = new Promise<string>((resolve, reject) => this.waiting.push({ resolve, reject }));
    return line.finally(() => clearTimeout(timer));
  }

  private death(how: string, stderr: string): AglError {
    if (stderr.includes("py4j.GatewayServer") && !this.simulator.id) {
      return new AglError("AGL_INVALID_INPUT", `Java found no ScienceWorld in the JAR that it was given. ${GET_JAR}`);
    }
    const remedy = stderr ? `Its stderr ends:\n${stderr}` : "If memory ran out, lower `jvms`.";
    return new AglError("AGL_UNAVAILABLE", `ScienceWorld's JVM ${how}. ${remedy}`);
  }
}
