// From the `from` and `filter` of an algorithm's options to what it trains on, with an account of all the rest.
import { createHash } from "node:crypto";
import { stat } from "node:fs/promises";
import { resolve } from "node:path";
import { AglError, type AlgorithmContext, type AlgorithmInputs } from "@agl/types";
import { withoutImages } from "@agl/utils";
import { z } from "zod";
import { readChats } from "./chat-file.js";
import { type Example, type ExampleView, type Item, messageOf, type Skip, Skipped, viewOf } from "./example.js";
import { type OpenStore, readFolder, readRecording } from "./stored.js";

export const aFunction = <T>() => z.custom<T>((value) => typeof value === "function", "expected a function");

const sourceSchema = z.union([z.string().min(1), aFunction<OpenStore>()]);
export const sourcesShape = {
  from: z
    .union([sourceSchema, z.array(sourceSchema).min(1)], "expected a path, or a list of them")
    .describe("Files of chats, folders of recordings or runs, or functions that open a recording's store."),
  filter: aFunction<(example: ExampleView) => unknown>()
    .optional()
    .describe("Says whether to use an example, from its `messages`, `tools`, `reward`, `source` and `metadata`."),
};
type Sources = z.output<z.ZodObject<typeof sourcesShape>>;

/** An algorithm's choice among the examples. They come one at a time, so that it need not hold those that it skips. */
export type Select<T> = (examples: AsyncIterable<Example>, skip: Skip) => Promise<T[]>;

/** Reads every source for the algorithm `name`. It throws if they hold nothing that the algorithm can use. */
export async function readSources<T extends Item>(
  name: string,
  { from, filter }: Sources,
  inputs: AlgorithmInputs,
  select: Select<T>,
): Promise<{ items: T[]; warnings: string[] }> {
  const heldOut = new Set(inputs.val.map((task) => JSON.stringify(withoutImages(task).task)));
  const [skipped, leaked] = [new Skipped(), new Set<string>()];
  let count = 0;

  async function* examples() {
    const unreadable: Skip = (source, reason) => {
      count++;
      skipped.add(source, reason);
    };
    for (const source of [from].flat()) {
      for await (const example of await read(source, unreadable, inputs)) {
        count++;
        if (filter && !(await filter(viewOf(example)))) {
          skipped.add(example.source, "`filter` leaves it out.");
          continue;
        }
        if (heldOut.has(JSON.stringify(example.task))) leaked.add(example.source);
        yield example;
      }
    }
  }

  const items = await select(examples(), (source, reason) => {
    leaked.delete(source);
    skipped.add(source, reason);
  });
  if (items.length === 0) {
    const reasons =
      count > 0 ? `It cannot use any of the ${count} example(s):${skipped}` : "There is no model call in `from`.";
    throw new AglError("AGL_INVALID_INPUT", `${name}() has nothing to learn from. ${reasons}`);
  }
  const warnings = [
    skipped.count > 0 && `${name}() leaves out ${skipped.count} of ${count} examples:${skipped}`,
    leaked.size > 0 &&
      `${leaked.size} of the rollouts to learn from answer this run's validation tasks, so its score will flatter it.`,
  ];
  return { items, warnings: warnings.filter((warning) => warning !== false) };
}

/** Says what was left out, and keeps in each checkpoint what was not: a model card shows it, and a resume checks it. */
export async function noteData({ items, warnings }: { items: Item[]; warnings: string[] }, ctx: AlgorithmContext) {
  for (const warning of warnings) ctx.log.warn(warning);
  const hash = createHash("sha256");
  for (const { source: _, replies, ...labels } of items) {
    hash.update(JSON.stringify([labels, replies.map(messageOf), replies.at(-1)?.chat]));
  }
  const digest = { count: items.length, hash: hash.digest("hex").slice(0, 16) };
  await ctx.persist("data", {
    save: () => digest,
    load(saved) {
      if (saved.hash === digest.hash) return;
      const problem = `The data has changed since the run's last checkpoint, from ${saved.count} example(s) to ${digest.count}.`;
      ctx.log.warn(`${problem} This epoch may repeat some, and miss others.`);
    },
  });
}

async function read(source: string | OpenStore, skip: Skip, inputs: AlgorithmInputs) {
  if (typeof source === "function") return readRecording(source);
  const path = resolve(inputs.root, source);
  const stats = await stat(path).catch((cause) => {
    const remedy = "A relative path starts from the config's folder.";
    throw new AglError("AGL_NOT_FOUND", `\`from\` has ${path}, which does not exist. ${remedy}`, { cause });
  });
  return stats.isDirectory() ? readFolder(path, skip, inputs) : readChats(path, skip);
}
