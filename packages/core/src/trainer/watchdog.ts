import type { Attempt, Store } from "@agl/types";
import { pause } from "@agl/utils";
import type { Settings } from "../config.js";
import type { Gate } from "./gate.js";
import type { Reporter } from "./reporter.js";

const FIRST_WARNING_SECONDS = 60;

interface Watched {
  runId: string;
  store: Store;
  gate: Gate;
  reporter: Reporter;
  settings: Settings;
  signal: AbortSignal;
  onTimeout(rolloutId: string): void;
}

/** Until the signal aborts: ends rollouts that run too long, and says what the run is waiting for when it stalls. */
export async function watch(run: Watched): Promise<void> {
  const { runId, store, gate, reporter, settings, signal } = run;
  const limit = settings.rolloutTimeoutSeconds;
  const tick = Math.min(2, limit / 5);
  // An attempt ages only by the ticks at which sampling was open, so neither a hold nor a laptop's sleep counts.
  let ages = new Map<string, number>();
  let warnAfter = FIRST_WARNING_SECONDS;

  while (await pause(tick * 1000, signal)) {
    const { items } = await store.listRollouts({ runId, statuses: ["preparing", "running"] });
    const attempts = items.flatMap(({ attempt }) => attempt ?? []);
    const passed = gate.held ? 0 : tick;
    ages = new Map(attempts.map(({ attemptId }) => [attemptId, (ages.get(attemptId) ?? -passed) + passed]));
    for (const attempt of attempts) {
      if ((ages.get(attempt.attemptId) ?? 0) >= limit) await timeOut(run, attempt);
    }

    const idle = reporter.idleSeconds;
    if (idle < FIRST_WARNING_SECONDS) warnAfter = FIRST_WARNING_SECONDS;
    if (idle < warnAfter) continue;
    warnAfter *= 2;
    const cause = await waitingFor(run, attempts);
    settings.logger.warn(`Nothing has finished for ${Math.round(idle)} s while ${reporter.phase}. ${cause}`);
  }
}

async function timeOut({ store, settings, onTimeout }: Watched, attempt: Attempt): Promise<void> {
  const message = `It ran for over ${settings.rolloutTimeoutSeconds} s. Raise \`rolloutTimeoutSeconds\` if it needs longer.`;
  await store.updateAttempt(attempt, { status: "timeout", error: { code: "AGL_TIMEOUT", message } });
  onTimeout(attempt.rolloutId);
}

async function waitingFor({ runId, store, gate, reporter, settings }: Watched, running: Attempt[]): Promise<string> {
  const { total: queued } = await store.listRollouts({ runId, statuses: ["queuing", "requeuing"], limit: 0 });
  if (reporter.phase === "updating") return "The policy is still computing the update.";
  if (gate.held) return "The algorithm is holding the agents' model calls.";
  if (running[0]) {
    const limit = `Each is given up after ${settings.rolloutTimeoutSeconds} s (\`rolloutTimeoutSeconds\`).`;
    return `${running.length} rollout(s) are running, such as ${running[0].rolloutId}. ${limit}`;
  }
  if (queued > 0)
    return `${queued} rollout(s) wait for a runner. Start \`agl runner\`, or set \`concurrency\` above 0.`;
  return "No rollout is outstanding, so the time is going into the algorithm or a reward function.";
}
