import { hash } from "node:crypto";
import { existsSync, readFileSync } from "node:fs";
import { basename, join, resolve } from "node:path";
import { type LoggedRequest, type ServedModel, serveModels } from "@agl/gateway";
import { createRecorder, type RecorderOptions } from "@agl/recording";
import { findCheckpoint } from "@agl/runs";
import { runOf } from "@agl/runs/internal";
import { AglError, failureOf, type Policy } from "@agl/types";
import { importConfig } from "../importer.js";
import { openModel, openUntrained } from "../open-model.js";
import { nameOfStore, openStore } from "../open-store.js";
import { keyFor, type OverrideFlags } from "../overrides.js";
import { temperatureOf } from "../scored-sampling.js";
import type { Session } from "../session.js";

interface Flags extends OverrideFlags {
  run?: string[];
  llm?: string;
  model?: string;
  record?: string;
  keepDays?: number;
  redact?: string;
  host: string;
  port: number;
  token?: string;
  allowOrigin?: string[];
  maxQueue?: number;
  drainSeconds?: number;
  logRequests?: boolean;
}

/** A model to serve, and where it came from as the user wrote that. */
type Entry = ServedModel & { name: string; source: string };

const invalid = (message: string) => new AglError("AGL_INVALID_OPTION", message);

export async function serve(config: string | undefined, flags: Flags, session: Session): Promise<void> {
  const { host, port, token, allowOrigin: allowOrigins, maxQueue, drainSeconds } = flags;
  const { log } = session;
  const recording = await openRecording(flags, session);
  const policies: Policy[] = [];
  try {
    const entries = await openModels(config, flags, session, policies);
    const models = Object.fromEntries(entries.map(({ name, source: _, ...served }) => [name, served]));
    const onRequest = flags.logRequests ? printLine : undefined;
    const options = { host, port, token, allowOrigins, maxQueue, drainSeconds, onRequest, log };
    const server = await serveModels(models, { ...options, recorder: recording?.recorder });
    try {
      // Listening comes first, so that a busy port or a missing token leaves no new folder behind.
      await recording?.start();
      log.info(describe(entries, server.url));
      await session.stopped();
    } finally {
      const cutOff = await server.drain();
      if (cutOff > 0) log.warn(`Requests that did not end in time were cut off: ${cutOff}. Raise --drain-seconds.`);
    }
  } finally {
    await Promise.all([recording?.close(), ...policies.map((policy) => policy.close())]);
  }
}

const printLine = (request: LoggedRequest) => process.stdout.write(`${JSON.stringify(request)}\n`);

/** Each policy is added to `policies` as it opens, so that it is closed even if a later one fails. */
async function openModels(config: string | undefined, flags: Flags, session: Session, policies: Policy[]) {
  const { run: runs = [], llm, model: hostedName } = flags;
  if ((llm === undefined) !== (hostedName === undefined)) {
    throw invalid("--llm URL and --model NAME go together: the endpoint, and its model.");
  }
  const entries: Entry[] = [];
  function add(entry: Entry): void {
    if (entries.every(({ name }) => name !== entry.name)) return void entries.push(entry);
    throw invalid(`Two models would be called ${entry.name}. Name one yourself, as in --run NAME=${entry.source}.`);
  }

  if (llm && hostedName) {
    const model = { baseURL: llm, model: hostedName, apiKey: keyFor(llm, undefined) };
    add({ name: hostedName, source: hostedName, model });
  }
  const isAlone = entries.length + runs.length === 1;
  for (const argument of runs) {
    // A sweep's folders have "=" in their names.
    const [, given, source = argument] = (!existsSync(argument) && /^([^=]+)=(.+)$/s.exec(argument)) || [];
    const dir = resolve(await findCheckpoint(source, session.log));
    const model = await openModel(dir, { ...flags, config, beside: policies }, session);
    policies.push(model);
    const name = given ?? (isAlone ? model.info.model : labelOf(resolve(source)));
    add({ name, source, model, temperature: await temperatureOf(dir), checkpoint: checkpointName(dir) });
  }
  if (entries.length > 0) return entries;

  if (config === undefined) {
    throw invalid(
      "There is no model to serve. Give --run DIR, or --llm URL --model NAME, or a config for its untrained model.",
    );
  }
  const { policy: model, temperature } = await openUntrained(config, flags, session);
  policies.push(model);
  return [{ name: model.info.model, source: `the untrained model of ${config}`, model, temperature }];
}

/** A folder's own name, after its run's if it is a checkpoint. */
const labelOf = (dir: string) => (runOf(dir) === dir ? basename(dir) : `${basename(runOf(dir))}/${basename(dir)}`);

/** A folder may be trained or exported again under the same name, and the hashes of its files tell the two apart. */
function checkpointName(dir: string): string {
  const hashes = join(dir, "fingerprints.json");
  return labelOf(dir) + (existsSync(hashes) ? `@${hash("sha256", readFileSync(hashes)).slice(0, 8)}` : "");
}

function describe(entries: Entry[], url: string): string {
  const [only] = entries.length === 1 ? entries : [];
  if (only) {
    const serving = `Serving ${only.source} at ${url}/v1, under any model name. Ctrl-C stops it.`;
    const { checkpoint, temperature } = only;
    const named = checkpoint && `Its replies name the checkpoint ${checkpoint}.`;
    const unset = temperature !== undefined && `A request that sets no temperature gets ${temperature}.`;
    return [serving, named, unset].filter(Boolean).join("\n");
  }
  const width = Math.max(...entries.map(({ name }) => name.length));
  const lines = entries.map(
    ({ name, checkpoint, temperature }) =>
      `  ${name.padEnd(width)}  ${checkpoint ? `${checkpoint}, at temperature ${temperature} unless a request sets one` : "hosted"}`,
  );
  return [`Serving these at ${url}/v1, chosen by \`model\`. Ctrl-C stops it.`, ...lines].join("\n");
}

async function openRecording({ record, keepDays, redact: file, token }: Flags, { log }: Session) {
  if (record === undefined) {
    if (keepDays === undefined && file === undefined) return undefined;
    throw invalid("--keep-days and --redact apply to a recording. Add --record DIR.");
  }
  const redact = file === undefined ? undefined : await importHook(file);
  // One letter before a colon is a drive.
  const store = /^[\w+.-]{2,}:(\/\/|\d+$)/.test(record) ? await openStore(record) : undefined;
  const recorder = createRecorder(store ?? record, { keepDays, redact, secret: token, log });
  return {
    recorder,
    /** A wrong path or password is refused now. An outage may pass, and must not keep the model from its users. */
    async start(): Promise<void> {
      try {
        const { keepDays: days } = await recorder.sweep();
        log.info(
          `Recording in ${nameOfStore(record)}, where an idle episode is kept for ${days} day${days === 1 ? "" : "s"}.`,
        );
      } catch (error) {
        if (!AglError.is(error, "AGL_UNAVAILABLE")) throw error;
        log.warn(`Nothing is recorded until the store answers. ${error.message}`);
      }
    },
    close: () => recorder.close().then(() => store?.close()),
  };
}

async function importHook(file: string): Promise<RecorderOptions["redact"]> {
  if (!existsSync(file))
    throw new AglError("AGL_NOT_FOUND", `There is no file ${file}. Check the path after --redact.`);
  const hook = await importConfig(resolve(file)).catch((cause) => {
    throw new AglError("AGL_INVALID_OPTION", `${file} did not load: ${failureOf(cause).message}`, { cause });
  });
  if (typeof hook === "function") return hook as RecorderOptions["redact"];
  throw invalid(`${file} exports no function. End it with \`export default (message) => ({ ...message, … })\`.`);
}
