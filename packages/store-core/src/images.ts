// An image is stored once, with a count of the rollouts that show it. The last of those takes it along when it goes.
import type { Image } from "@agl/types";
import type { Entry } from "./storage.js";
import type { Transaction } from "./transactions.js";

/** Changes `entry` in place, for the caller to save. Of the `named` images, it holds those that the store has. */
export async function holdImages({ tables }: Transaction, entry: Entry, given: Image[], named: string[] = []) {
  for (const hash of [...given.map((image) => image.hash), ...named]) {
    if (entry.images?.includes(hash)) continue;
    const uses = (await tables.getRecord("imageUses", hash)) ?? 0;
    if (uses === 0) {
      const image = given.find((one) => one.hash === hash);
      if (!image) continue;
      await tables.putRecord("image", hash, image);
    }
    entry.images = [...(entry.images ?? []), hash];
    await tables.putRecord("imageUses", hash, uses + 1);
  }
}

export async function releaseImages(tx: Transaction, entry: Entry): Promise<void> {
  for (const hash of entry.images ?? []) {
    const uses = (await tx.tables.getRecord("imageUses", hash)) ?? 0;
    if (uses > 1) await tx.tables.putRecord("imageUses", hash, uses - 1);
    else for (const kind of ["image", "imageUses"] as const) await forget(tx, kind, hash);
  }
}

function forget({ tables }: Transaction, kind: "image" | "imageUses", hash: string) {
  return tables.deleteRecord ? tables.deleteRecord(kind, hash) : tables.putRecord(kind, hash, null);
}

export async function putImages(tx: Transaction, rolloutId: string, images: Image[]): Promise<void> {
  const entry = await tx.require(rolloutId);
  await holdImages(tx, entry, images);
  await tx.save(entry);
}

export async function getImages({ tables }: Transaction, hashes: string[]): Promise<Image[]> {
  const images: Image[] = [];
  for (const hash of new Set(hashes)) {
    const image = await tables.getRecord("image", hash);
    if (image) images.push(image);
  }
  return images;
}
