import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { AglError, type Store } from "@agl/types";
import { makeFolder, parseImage } from "@agl/utils";
import { namedImages } from "@agl/utils/internal";

/** An image of a store. The file may be anyone's, so its type and its name are taken from its bytes. */
export async function imageFile(store: Store | null, hash: string) {
  const [stored] = (await store?.getImages?.([hash])) ?? [];
  if (!stored?.data) throw new AglError("AGL_NOT_FOUND", "The run has no such image. It goes with its last rollout.");
  const bytes = Buffer.from(stored.data, "base64");
  const image = parseImage(bytes);
  return { bytes, type: image.mediaType, name: `${image.hash}.${image.mediaType.replace("image/", "")}` };
}

/** Saves the images that transcripts show into a folder, each once. */
export function imageSaver(store: Store | null, dir: string | undefined): (transcripts: unknown) => Promise<void> {
  const saved = new Set<string>();
  return async (transcripts) => {
    if (dir === undefined) return;
    for (const hash of namedImages(transcripts).filter((hash) => !saved.has(hash))) {
      const { bytes, name } = await imageFile(store, hash);
      try {
        await makeFolder(dir);
        await writeFile(join(dir, name), bytes);
      } catch (cause) {
        throw new AglError("AGL_STORAGE", `Cannot write to ${dir}. Give --images a folder that you can.`, { cause });
      }
      saved.add(hash);
    }
  };
}
