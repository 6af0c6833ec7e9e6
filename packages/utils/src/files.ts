import { mkdir, stat } from "node:fs/promises";
import { dirname, resolve } from "node:path";

/** `mkdir -p`. Node's own loops for ever where a folder that exists refuses a child as "not found", as /proc does. */
export async function makeFolder(path: string): Promise<void> {
  const dir = resolve(path);
  const create = () =>
    mkdir(dir).catch(async (error) => {
      if (!(await stat(dir).catch(() => null))?.isDirectory()) throw error;
    });
  await create().catch((error) => {
    if (error.code !== "ENOENT" || dirname(dir) === dir) throw error;
    return makeFolder(dirname(dir)).then(create);
  });
}
