import { spawnSync } from "node:child_process";

/** Whether a suite can run. An absent program is a notice on a developer's machine and a failure in CI. */
export function available(what, present) {
  if (present) return true;
  if (process.env.CI) throw new Error(`${what} is missing, and CI must run every suite. See .ci/run.`);
  console.warn(`Skipping a suite: ${what} is missing.`);
  return false;
}

/** The interpreter that an environment variable names, if it has the modules. */
export function python(variable, ...modules) {
  const path = process.env[variable] ?? "python3";
  const probe = `import importlib.util as u, sys; sys.exit(not all(map(u.find_spec, ${JSON.stringify(modules)})))`;
  const present = spawnSync(path, ["-c", probe]).status === 0;
  return available(`Python with ${modules.join(", ")} (set ${variable})`, present) ? path : null;
}
