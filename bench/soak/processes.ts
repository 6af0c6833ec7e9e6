// What Linux's /proc says of the processes that work in one folder. Unlike parentage, that finds orphans too.
import { readdirSync, readFileSync, readlinkSync } from "node:fs";

export interface Process {
  pid: number;
  residentBytes: number;
  /** What each of its descriptors leads to, such as a path or `socket:[123]`. */
  descriptors: string[];
}

/** A process can end, or close a descriptor, between two looks at it. */
function unlessGone<T>(read: () => T[]): T[] {
  try {
    return read();
  } catch {
    return [];
  }
}

export function processesIn(folder: string): Process[] {
  const pids = readdirSync("/proc").filter((name) => /^\d+$/.test(name));
  return pids.flatMap((pid) =>
    unlessGone(() => {
      if (!readlinkSync(`/proc/${pid}/cwd`).startsWith(folder)) return [];
      const kib = Number(readFileSync(`/proc/${pid}/status`, "utf8").match(/^VmRSS:\s+(\d+)/m)?.[1] ?? 0);
      const descriptors = readdirSync(`/proc/${pid}/fd`).flatMap((fd) =>
        unlessGone(() => [readlinkSync(`/proc/${pid}/fd/${fd}`)]),
      );
      return [{ pid: Number(pid), residentBytes: 1024 * kib, descriptors }];
    }),
  );
}

const LISTENING = "0A";

/** The port of each socket that listens, by the name that a descriptor gives it. */
export function listeningPorts(): Map<string, number> {
  const lines = ["tcp", "tcp6"].flatMap((table) =>
    unlessGone(() => readFileSync(`/proc/net/${table}`, "utf8").split("\n")),
  );
  const rows = lines.map((line) => line.trim().split(/\s+/)).filter((row) => row[3] === LISTENING);
  return new Map(rows.map((row) => [`socket:[${row[9]}]`, Number.parseInt(row[1]?.split(":")[1] ?? "", 16)]));
}
