// Node's own client takes nearly as long over a request as `agl store` does, and they share the machine's cores.
// This one does the least that HTTP/1.1 allows, so that the server is what is measured.
import { connect, type Socket } from "node:net";

/** Sooner than either server closes a connection that is not in use. */
const IDLE_MS = 2000;

/** Sends JSON, or else a GET, with one request at a time on each connection. Replies must state their length. */
export function httpClient(url: string) {
  const { hostname, port, host } = new URL(url);
  const idle: { socket: Socket; since: number }[] = [];

  function open(): Socket {
    const last = idle.pop();
    if (last && Date.now() - last.since < IDLE_MS) return last.socket.ref();
    last?.socket.destroy();
    return connect({ host: hostname, port: Number(port), noDelay: true });
  }

  return <T>(path: string, body?: unknown) =>
    new Promise<T>((resolve, reject) => {
      const socket = open();
      let received: Buffer | undefined;
      function read(chunk: Buffer): void {
        received = received ? Buffer.concat([received, chunk]) : chunk;
        const start = received.indexOf("\r\n\r\n") + 4;
        const head = received.toString("latin1", 0, start);
        if (start < 4 || received.length - start < Number(/content-length: (\d+)/i.exec(head)?.[1])) return;
        idle.push({ socket: socket.off("data", read).off("error", reject).unref(), since: Date.now() });
        const text = received.toString("utf8", start);
        if (head.startsWith("HTTP/1.1 2")) resolve(JSON.parse(text));
        else reject(new Error(`${path} answered ${head}${text}`));
      }
      const text = JSON.stringify(body) ?? "";
      const headers = `host: ${host}\r\ncontent-type: application/json\r\ncontent-length: ${Buffer.byteLength(text)}`;
      socket.on("data", read).on("error", reject);
      socket.write(`${body ? "POST" : "GET"} ${path} HTTP/1.1\r\n${headers}\r\n\r\n${text}`);
    });
}
