import { once } from "node:events";
import type { RunReader } from "@agl/runs";
import { AglError, type Mode, type Rollout } from "@agl/types";
import { namedImages } from "@agl/utils/internal";
import { counted } from "../display/format.js";
import { hint } from "../display/hints.js";
import { describeDiagnosis, diagnose } from "../inspect/diagnose.js";
import { imageSaver } from "../inspect/image-files.js";
import { openRun } from "../inspect/open-run.js";
import { describeGroup, transcriptOf } from "../inspect/transcript.js";
import type { Session } from "../session.js";

interface Flags {
  step?: number;
  group?: number;
  split?: Mode;
  jsonl?: boolean;
  images?: string;
  store?: string;
}

export async function inspect(dir: string, flags: Flags, session: Session): Promise<void> {
  const run = await openRun(dir, flags.store);
  try {
    if (flags.jsonl) await dump(run, flags, session);
    else if ((flags.step ?? flags.group ?? flags.split ?? flags.images) !== undefined)
      await showGroup(run, flags, session);
    else {
      const diagnosis = await diagnose(run);
      const next = `To read transcripts: ${hint("inspect", dir, "--step", "N")}`;
      session.report(diagnosis, `${describeDiagnosis(diagnosis)}\n\n${next}`);
    }
  } finally {
    await run.store?.close();
  }
}

/** Step 0 has no training rollouts, and nor has a folder that `eval` wrote. */
const modeOf = (run: RunReader, step: number, split?: Mode) =>
  split ?? (step > 0 && run.record.algorithm ? "train" : "val");

async function showGroup(run: RunReader, flags: Flags, session: Session): Promise<void> {
  const last = (await run.metrics()).at(-1)?.step ?? 0;
  const { step = last } = flags;
  const groups = await run.groups(step, modeOf(run, step, flags.split));
  if (groups.length === 0) throw noRollouts(run, `step ${step} of its ${last}`);
  const number = flags.group ?? (await firstUntied(run, groups));
  const group = groups[number - 1];
  if (!group) {
    throw new AglError(
      "AGL_NOT_FOUND",
      `Step ${step} has ${counted(groups.length, "group")}. Give a --group from 1 to that.`,
    );
  }
  const rollouts = (await run.read(group)).map(transcriptOf);
  const heading = `Step ${step}, group ${number} of ${groups.length} (--group N shows another). Trained tokens are «marked».`;
  await imageSaver(run.store, flags.images)(rollouts);
  const where =
    flags.images === undefined ? "To save the images, add --images DIR." : `The images are in ${flags.images}.`;
  const text = [heading, describeGroup(rollouts), ...(namedImages(rollouts).length > 0 ? [where] : [])].join("\n\n");
  session.report({ step, group: number, groups: groups.length, rollouts }, text);
}

/** The group whose rewards differ is the one that shows what the model is being taught. */
async function firstUntied(run: RunReader, groups: Rollout[][]): Promise<number> {
  for (const [index, group] of groups.entries()) {
    if (group.length > 1 && new Set((await run.read(group)).map(({ reward }) => reward)).size > 1) return index + 1;
  }
  return 1;
}

async function dump(run: RunReader, flags: Flags, { signal }: Session): Promise<void> {
  const { step: only, group: number, split } = flags;
  const saveImages = imageSaver(run.store, flags.images);
  let isEmpty = true;
  for (const step of only === undefined ? (await run.metrics()).map((line) => line.step) : [only]) {
    const mode = modeOf(run, step, split);
    const groups = await run.groups(step, mode);
    for (const group of number === undefined ? groups : groups.slice(number - 1, number)) {
      isEmpty = false;
      const transcripts = (await run.read(group)).map(transcriptOf);
      await saveImages(transcripts);
      const lines = transcripts.map((transcript) => `${JSON.stringify({ step, mode, ...transcript })}\n`);
      if (process.stdout.destroyed) return;
      if (!process.stdout.write(lines.join(""))) await once(process.stdout, "drain", { signal }).catch(() => {});
      signal.throwIfAborted();
    }
  }
  if (isEmpty) throw noRollouts(run, only === undefined ? "any step" : `step ${only}`);
}

function noRollouts({ dir, store }: RunReader, where: string): AglError {
  const remedy = store
    ? "A run keeps only its latest `keepRollouts`, so try a later step."
    : "The folder has no store.sqlite: name the store that the run used with --store.";
  return new AglError("AGL_NOT_FOUND", `The run in ${dir} has no such rollouts from ${where}. ${remedy}`);
}
