import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { type AddressInfo, createServer, type Socket } from "node:net";
import { createInterface } from "node:readline";
import { closed } from "@agl/policy-core/internal";
import { AglError, type Logger } from "@agl/types";
import { sameSecret } from "@agl/utils/http";
import { z } from "zod";
import { describeFalseStart, describeFault } from "./faults.js";
import { NodeProcess } from "./node-process.js";
import { type Fault, Peer } from "./peer.js";

/** Importing PyTorch and reading a model take longer than any step. */
const MIN_START_SECONDS = 600;
const MAX_GREETING_BYTES = 1024;
const greetingSchema = z.object({ token: z.string(), name: z.string() });

/**
 * The Python processes of one policy. Each holds a socket to this process and ends when that closes, so none outlives
 * the trainer, however it dies. A fault in any one ends them all.
 */
export class Cluster {
  readonly #server = createServer((socket) => this.#admit(socket));
  readonly #token = randomBytes(32).toString("hex");
  readonly #expected = new Map<string, (peer: Peer) => void>();
  readonly #peers: Peer[] = [];
  readonly #processes: NodeProcess[] = [];
  readonly #waiting = new Set<(error: AglError) => void>();
  readonly #startSeconds: number;
  #ended: Promise<AglError> | undefined;

  constructor(
    private readonly timeoutSeconds: number,
    private readonly log: Logger,
  ) {
    this.#startSeconds = Math.max(timeoutSeconds, MIN_START_SECONDS);
  }

  /** Runs launch.py by each command, and waits for each to call `host`. */
  async reach(commands: string[][], host: string): Promise<Peer[]> {
    await once(this.#server.listen({ host, port: 0 }), "listening").catch((cause) => {
      const remedy = "Set `host` to this machine's address as the nodes see it.";
      throw new AglError("AGL_INVALID_OPTION", `Cannot listen on ${host} (${cause.message}). ${remedy}`, { cause });
    });
    this.#server.unref();
    const { address, port } = this.#server.address() as AddressInfo;
    if (this.#ended) throw await this.#ended;
    const names = commands.map((command, index) => {
      const name = `node ${index}`;
      const node = new NodeProcess(command, { name, trainer: { host: address, port, token: this.#token } }, this.log);
      this.#processes.push(node);
      void node.gone.then(() => {
        if (this.#expected.has(name)) this.#end(() => describeFalseStart(node));
        else this.#fail(name, { kind: "died" });
      });
      return name;
    });
    return this.#expect(names);
  }

  /** Has each node run torchrun, and returns the workers in order of rank. The nodes meet at `master`. */
  async launch(nodes: Peer[], processes: number, master: { address: string; port: number }): Promise<Peer[]> {
    for (const [node, peer] of nodes.entries()) {
      peer.tell("torchrun", { node, nodes: nodes.length, processes, address: master.address, port: master.port });
    }
    const workers = await this.#expect(Array.from({ length: nodes.length * processes }, (_, rank) => `worker ${rank}`));
    this.#server.close();
    return workers;
  }

  /** From now on the ordinary time limit holds. */
  started(): void {
    for (const peer of this.#peers) peer.timeoutSeconds = this.timeoutSeconds;
  }

  /** Settles as `work` does, unless the cluster ends first. It then rejects once the processes have gone. */
  async whileAlive<T>(work: () => Promise<T>): Promise<T> {
    if (this.#ended) throw await this.#ended;
    return new Promise((resolve, reject) => {
      this.#waiting.add(reject);
      void work()
        .then(resolve, reject)
        .finally(() => this.#waiting.delete(reject));
    });
  }

  async close(): Promise<void> {
    await this.#end(closed);
  }

  async #expect(names: string[]): Promise<Peer[]> {
    const arrivals = names.map((name) => new Promise<Peer>((resolve) => this.#expected.set(name, resolve)));
    const seconds = this.#startSeconds;
    const late = () => this.#fail([...this.#expected.keys()].join(" and "), { kind: "hung", seconds });
    const timer = setTimeout(late, seconds * 1000);
    return this.whileAlive(() => Promise.all(arrivals)).finally(() => clearTimeout(timer));
  }

  #admit(socket: Socket): void {
    let peer: Peer | undefined;
    // An error is followed by `close`, which is what counts.
    const lines = createInterface(socket.on("error", () => {}).unref()).on("error", () => {});
    socket.on("data", () => !peer && socket.bytesRead > MAX_GREETING_BYTES && socket.destroy());
    lines.on("line", (line) => {
      try {
        if (peer) return peer.receive(JSON.parse(line));
        const { token, name } = greetingSchema.parse(JSON.parse(line));
        const arrive = sameSecret(token, this.#token) && !this.#ended && this.#expected.get(name);
        if (!arrive) return void socket.destroy();
        this.#expected.delete(name);
        peer = new Peer(name, socket, this.#startSeconds, (fault) => this.#fail(name, fault));
        this.#peers.push(peer);
        arrive(peer);
      } catch {
        socket.destroy(); // A stranger, or a line that its sender's death cut short.
      }
    });
  }

  #fail(name: string, fault: Fault): void {
    this.#end(() => describeFault(name, fault, this.#processes.map(({ lastOutput }) => lastOutput).join("\n")));
  }

  /** The first reason stands. It is put into words last, when all of the processes' output has been read. */
  #end(explain: () => AglError): Promise<AglError> {
    this.#ended ??= (async () => {
      this.#server.close();
      for (const peer of this.#peers) peer.hangUp();
      await Promise.all(this.#processes.map((node) => node.kill()));
      const reason = explain();
      for (const reject of this.#waiting) reject(reason);
      return reason;
    })();
    return this.#ended;
  }
}
