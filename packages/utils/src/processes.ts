// Starting and ending other programs, where Windows differs from the rest.
import { type ChildProcess, spawnSync } from "node:child_process";

const onWindows = () => process.platform === "win32";

/** Python's installer for Windows makes no `python3`, and its environments have another layout. */
export const pythonNames = () =>
  onWindows()
    ? { program: "python", inVenv: ".venv\\Scripts\\python.exe" }
    : { program: "python3", inVenv: ".venv/bin/python" };

/** Options for `spawn` that `killTree` needs. A detached child leads a process group, but on Windows opens a console. */
export const ownGroup = () => ({ detached: !onWindows(), windowsHide: true });

/** Signals a child and its descendants. Windows has no signals, and finds descendants only while the child lives. */
export function killTree({ pid, exitCode, signalCode }: ChildProcess, signal: NodeJS.Signals): void {
  if (pid === undefined) return;
  try {
    if (!onWindows()) process.kill(-pid, signal);
    else if (exitCode === null && signalCode === null) {
      spawnSync("taskkill", ["/pid", String(pid), "/t", "/f"], { windowsHide: true });
    }
  } catch {
    // The group is already empty.
  }
}
