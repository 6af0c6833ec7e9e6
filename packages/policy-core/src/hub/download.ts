import { createHash } from "node:crypto";
import { constants, createReadStream, existsSync } from "node:fs";
import { type FileHandle, open, rename, rm } from "node:fs/promises";
import { dirname } from "node:path";
import { setTimeout } from "node:timers/promises";
import { makeFolder } from "@agl/internal";
import { AglError, type OpenOptions } from "@agl/types";
import { storageError } from "../files.js";
import { type Hub, headersFor, type RemoteFile, unreachable } from "./requests.js";

/** Tries in a row that may bring nothing. */
const MAX_FAILURES = 3;

/** Fetches a file to `blob`, going on from whatever an earlier try or run left in `blob`.partial. */
export async function download(hub: Hub, remote: RemoteFile, blob: string, onDownload: OpenOptions["onDownload"]) {
  const partial = `${blob}.partial`;
  const writing = <T>(work: Promise<T>) =>
    work.catch((cause) => {
      throw storageError(blob, cause);
    });
  await writing(makeFolder(dirname(blob)));
  // Every write names its place, so two processes that fetch one file put the same bytes in the same places.
  const file = await writing(open(partial, constants.O_CREAT | constants.O_WRONLY));
  try {
    let bytes = (await file.stat()).size;
    for (let failures = 0; bytes < remote.bytes; ) {
      const before = bytes;
      try {
        const headers = { ...headersFor(hub), ...(bytes > 0 && { range: `bytes=${bytes}-` }) };
        const response = await fetch(remote.url, { headers, signal: hub.signal });
        if (!response.ok || !response.body) throw new Error(`HTTP ${response.status}`);
        if (response.status !== 206) bytes = 0;
        for await (const piece of response.body) {
          await writing(writeAt(file, piece, bytes));
          bytes += piece.length;
          onDownload?.({ file: remote.file, bytes, totalBytes: remote.bytes });
        }
        if (bytes < remote.bytes) throw new Error("the file ended early");
      } catch (cause) {
        if (AglError.is(cause) || hub.signal?.aborted) throw cause;
        failures = bytes > before ? 0 : failures + 1;
        if (failures === MAX_FAILURES) throw unreachable(hub, cause);
        await setTimeout(500 * failures);
      }
    }
  } finally {
    await file.close();
  }
  try {
    if (await isIntact(partial, remote)) return await rename(partial, blob);
  } catch (cause) {
    // Another process may have finished first.
    if (existsSync(blob)) return;
    throw storageError(blob, cause);
  }
  await rm(partial, { force: true });
  throw unreachable(hub, new Error(`${remote.file} arrived damaged`));
}

async function writeAt(file: FileHandle, piece: Uint8Array, position: number): Promise<void> {
  for (let done = 0; done < piece.length; ) {
    done += (await file.write(piece, done, piece.length - done, position + done)).bytesWritten;
  }
}

async function isIntact(path: string, { etag }: RemoteFile): Promise<boolean> {
  if (!/^[0-9a-f]{64}$/.test(etag)) return true;
  const hash = createHash("sha256");
  for await (const piece of createReadStream(path)) hash.update(piece);
  return hash.digest("hex") === etag;
}
