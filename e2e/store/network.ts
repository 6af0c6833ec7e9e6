// Machines on a private network, as Linux network namespaces. None of it touches the host's own network or needs root.
import { execFileSync, spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { onTestFinished } from "vitest";
import { stopProcess } from "../support/servers.js";

export const hasNamespaces = () =>
  spawnSync("unshare", ["-Urn", "ip", "link", "add", "name", "probe", "type", "veth"]).status === 0;

const HAND_OVER_A_SOCKET = `
  const server = require("node:net").createServer();
  server.listen(0, "0.0.0.0", () => process.send("listening", server, () => server.close()));
  process.stdin.resume();`;

const inside = ({ pid }) => ["nsenter", "--target", String(pid), "--user", "--net", "--preserve-credentials"];
const ip = (place, command) => execFileSync("nsenter", [...inside(place).slice(1), "ip", ...command.split(" ")]);

function hold([program, ...args], stdio) {
  const child = spawn(program, args, { stdio });
  onTestFinished(() => stopProcess(child));
  return child;
}

/** Each machine has a cable to a hub, which it knows as `hubAddress`. `server` listens on the hub for this process. */
export async function privateNetwork(size) {
  const hub = hold(
    ["unshare", "-Urn", process.execPath, "-e", HAND_OVER_A_SOCKET],
    ["pipe", "ignore", "inherit", "ipc"],
  );
  const [, server] = await once(hub, "message");
  const machines = [];
  for (let n = 0; n < size; n++) {
    const machine = hold([...inside(hub), "unshare", "--net", "sh", "-c", "echo ready; exec cat"], "pipe");
    await once(machine.stdout, "data");
    ip(hub, `link add name cable${n} type veth peer name eth0 netns ${machine.pid}`);
    ip(hub, `address add 10.0.${n}.1/24 dev cable${n}`);
    ip(machine, `address add 10.0.${n}.2/24 dev eth0`);
    ip(machine, "link set dev eth0 up");
    const plug = (state) => ip(hub, `link set dev cable${n} ${state}`);
    plug("up");
    machines.push({ prefix: inside(machine), hubAddress: `10.0.${n}.1`, plug });
  }
  return { server, machines };
}
