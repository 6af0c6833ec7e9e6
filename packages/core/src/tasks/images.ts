// The images that tasks name by path. Each becomes a data URL, which any SDK can send and any runner can be given.
import { resolve } from "node:path";
import { AglError, failureOf, isObject } from "@agl/types";
import { imageUrl, invalidInput, parseImage, readImage } from "@agl/utils";
import { excerpt, type Table } from "./table.js";

/** They are all held in memory, as the tasks are. */
const MAX_GIGABYTES = 1;
const MAX_NAMED = 10;

/** The tasks of `table`, with the images under `keys` read. Paths start from `folder`. */
export async function loadImages<Task>(
  tasks: Task[],
  keys: readonly string[],
  folder: string,
  table: Table,
): Promise<Task[]> {
  const urls = new Map<string, string>();
  const missing: { path: string; place: string }[] = [];
  let bytes = 0;

  async function readFile(path: string, place: string): Promise<string> {
    try {
      const url = imageUrl(await readImage(path, `${place}: ${path}`));
      bytes += 0.75 * url.length;
      return url;
    } catch (cause) {
      if (AglError.is(cause)) throw cause;
      if ((cause as NodeJS.ErrnoException).code === "ENOENT") missing.push({ path, place });
      else throw invalidInput(place, `the image cannot be read (${failureOf(cause).message.slice(0, 300)}).`, cause);
      return "";
    }
  }

  async function read(value: unknown, place: string): Promise<unknown> {
    if (value == null || value === "") return value;
    if (Array.isArray(value)) return inTurn(value, (item) => read(item, place));
    // Hugging Face's datasets keep an image as `{ bytes, path }`, with either one null.
    const { bytes: inline, path: named = value } = isObject(value) ? value : {};
    if (typeof inline === "string") return imageUrl(parseImage(Buffer.from(inline, "base64"), `${place}: the image`));
    if (typeof named !== "string") {
      throw invalidInput(place, `${excerpt(value)} is not an image's path. Give a path, or a list of them.`);
    }
    if (/^(data|https?):/i.test(named)) return imageUrl(parseImage(named, `${place}: the image`));
    // A spreadsheet from Windows parts folders with backslashes.
    const path = resolve(folder, named.trim().replaceAll("\\", "/"));
    const url = urls.get(path) ?? (await readFile(path, place));
    if (bytes > MAX_GIGABYTES * 1e9) {
      throw invalidInput(
        place,
        `the images so far are over the limit of ${MAX_GIGABYTES} GB. Use fewer or smaller ones.`,
      );
    }
    urls.set(path, url);
    return url;
  }

  const loaded = await inTurn(tasks, async (task, index) => {
    if (!isObject(task)) return task;
    const copy: Record<string, unknown> = { ...task };
    for (const key of keys.filter((key) => Object.hasOwn(task, key))) {
      copy[key] = await read(copy[key], `${table.locate(index)}, ${table.label(key)}`);
    }
    return copy as Task;
  });
  if (missing.length === 0) return loaded;
  const named = missing.slice(0, MAX_NAMED).map(({ path, place }) => `  ${path} (${place})`);
  const others = missing.length > MAX_NAMED ? [`  and ${missing.length - MAX_NAMED} more`] : [];
  const problem = missing.length === 1 ? "An image does not exist" : `${missing.length} images do not exist`;
  const remedy = `A relative path starts from ${folder}.`;
  throw new AglError("AGL_NOT_FOUND", [`${problem}. ${remedy}`, ...named, ...others].join("\n"));
}

/** One at a time, since all at once would open more files than a process may. */
async function inTurn<In, Out>(items: In[], map: (item: In, index: number) => Promise<Out>): Promise<Out[]> {
  const mapped: Out[] = [];
  for (const [index, item] of items.entries()) mapped.push(await map(item, index));
  return mapped;
}

/** With a slip in a key, its paths would go to the agent as they are. */
export function checkImageKey(key: string, tasks: unknown[]): void {
  if (tasks.length === 0 || tasks.some((task) => isObject(task) && Object.hasOwn(task, key))) return;
  const remedy = isObject(tasks[0]) ? `Choose among ${excerpt(Object.keys(tasks[0]))}.` : "Make each task an object.";
  throw new AglError("AGL_INVALID_OPTION", `\`images\` names \`${key}\`, and no task has that key. ${remedy}`);
}
