// Finds a model's files, in a folder or on the Hugging Face hub. The hub's are kept in the cache that its other clients
// use: blobs by hash, and for each commit a folder of links to them. That cache is shared and never refreshed, so
// nothing enters it unchecked.
import { createHash } from "node:crypto";
import { constants, createReadStream, existsSync, statSync } from "node:fs";
import { copyFile, type FileHandle, open, readFile, rename, rm, symlink, writeFile } from "node:fs/promises";
import { dirname, join, relative, resolve } from "node:path";
import { setTimeout } from "node:timers/promises";
import { AglError, type OpenOptions } from "@agl/types";
import { hubSettings, makeFolder, proxiedFetch } from "@agl/utils";
import { z } from "zod";
import { readJson, replaceFile, storageError } from "./files.js";

/** A model's files, which may have yet to be downloaded. */
export interface Source {
  dir: string;
  /** Of a model on the hub. */
  commit?: string;
  /** What config.json holds. */
  config: Record<string, unknown>;
  /** Makes sure that a file is in `dir`. False if the model has no such file. */
  fetch(file: string): Promise<boolean>;
}
type Files = Omit<Source, "config">;

const HUB_NAME = /^(\w[\w.-]*\/)?\w[\w.-]*$/;

export async function findModel(model: string, revision: string | undefined, context: OpenOptions): Promise<Source> {
  const files = await findFiles(model, revision, context);
  const config = await readJson(join(files.dir, "config.json"), z.looseObject({}), "Name a model's own folder.");
  return { ...files, config };
}

/** A folder of that name comes before a model on the hub. */
async function findFiles(model: string, revision: string | undefined, context: OpenOptions): Promise<Files> {
  const dir = resolve(context.root ?? ".", model);
  if (existsSync(dir)) return { dir, fetch: async (file) => existsSync(join(dir, file)) };
  if (HUB_NAME.test(model)) return openRepository(model, revision ?? "main", context);
  const remedy = 'Set `model` to a folder, or to a name on the hub such as "HuggingFaceTB/SmolLM2-135M-Instruct".';
  throw new AglError("AGL_NOT_FOUND", `The folder ${dir} does not exist. ${remedy}`);
}

const [SINGLE, INDEX] = ["model.safetensors", "model.safetensors.index.json"];
const indexSchema = z.object({ weight_map: z.record(z.string(), z.string().regex(/^\w[\w.-]*$/)) });

/** Fetches the weights, whole or in shards, and returns their paths. */
export async function weightFiles(model: string, { dir, commit, fetch }: Source): Promise<string[]> {
  function missing(file: string): AglError {
    if (commit && hubSettings().offline) return notCached(`${file} of ${model}`);
    const remedy = "Choose a model with all its weights in safetensors files.";
    return new AglError("AGL_NOT_FOUND", `${model} has no ${file}. ${remedy}`);
  }
  if (!existsSync(join(dir, INDEX)) && (await fetch(SINGLE))) return [join(dir, SINGLE)];
  if (!(await fetch(INDEX))) throw missing(SINGLE);
  const { weight_map } = await readJson(join(dir, INDEX), indexSchema, "Delete it and download it again.");
  const shards = [...new Set(Object.values(weight_map))];
  for (const shard of shards) if (!(await fetch(shard))) throw missing(shard);
  return shards.map((shard) => join(dir, shard));
}

/** The hub is asked only for what the cache lacks, so a model never changes under a run. */
async function openRepository(model: string, revision: string, context: OpenOptions): Promise<Files> {
  const { offline, tokenFile, cache: root } = hubSettings();
  const cache = join(root, `models--${model.replace("/", "--")}`);
  const token = process.env.HF_TOKEN || (await readLine(tokenFile));
  const hub = new HubClient(model, token, context);

  async function store(remote: RemoteFile): Promise<void> {
    const [blob, link] = [join(cache, "blobs", remote.etag), join(cache, "snapshots", remote.commit, remote.file)];
    if (!isCached(blob)) await hub.download(remote, blob);
    // Windows lets only some users make links.
    await replaceFile(link, (path) => symlink(relative(dirname(link), blob), path).catch(() => copyFile(blob, path)));
  }

  const ref = join(cache, "refs", revision);
  let commit = (await readLine(ref)) ?? revision;
  if (!isCached(join(cache, "snapshots", commit, "config.json"))) {
    if (offline) throw notCached(`${model} at revision "${revision}"`);
    const config = await hub.describe(revision, "config.json");
    if ("absent" in config) {
      const problem = `The hub has no config.json for ${model} at revision "${revision}".`;
      throw new AglError("AGL_NOT_FOUND", `${problem} Check \`model\` and \`revision\`.`);
    }
    await store(config);
    commit = config.commit;
    if (commit !== revision) await replaceFile(ref, (path) => writeFile(path, commit));
  }

  const dir = join(cache, "snapshots", commit);
  return {
    dir,
    commit,
    async fetch(file) {
      const marker = join(cache, ".no_exist", commit, file);
      if (isCached(join(dir, file))) return true;
      if (existsSync(marker) || offline) return false;
      const remote = await hub.describe(commit, file);
      if (!("absent" in remote)) await store(remote);
      else if (remote.absent === "certainly") await replaceFile(marker, (path) => writeFile(path, ""));
      return !("absent" in remote);
    },
  };
}

/** No file of a model is empty, so one that is has been spoiled, and is fetched again. */
const isCached = (path: string) => existsSync(path) && statSync(path).size > 0;

const notCached = (what: string) =>
  new AglError("AGL_NOT_FOUND", `The cache does not hold ${what}, and HF_HUB_OFFLINE is set. Unset it to download.`);

const readLine = (path: string) =>
  readFile(path, "utf8").then(
    (text) => text.trim(),
    () => undefined,
  );

interface RemoteFile {
  file: string;
  url: URL;
  commit: string;
  /** The SHA-256 of a large file, or git's hash of a small one. */
  etag: string;
  /** Some mirrors do not say. */
  bytes: number | undefined;
}

const HUB = "https://huggingface.co";
const ANSWER_TIMEOUT_MS = 15_000;
const MAX_REDIRECTS = 5;
/** Tries in a row that may bring nothing. */
const MAX_FAILURES = 3;
/** The hub counts requests in windows of five minutes. */
const MAX_WAIT_SECONDS = 300;

/** An answer that a later try may improve on, after the wait that it asks for. */
class BadAnswer extends Error {
  readonly seconds: number;

  constructor({ status, headers }: Response) {
    super(`HTTP ${status}`);
    const reset = status === 429 ? headers.get("ratelimit")?.match(/\bt=(\d+)/)?.[1] : undefined;
    this.seconds = Math.min(Number(headers.get("retry-after") ?? reset) || 0, MAX_WAIT_SECONDS);
  }
}

/** The requests for one model. */
class HubClient {
  readonly #endpoint = (process.env.HF_ENDPOINT || HUB).replace(/\/+$/, "");
  readonly #fetch = proxiedFetch();

  constructor(
    private readonly model: string,
    private readonly token: string | undefined,
    private readonly context: OpenOptions,
  ) {}

  /** A file is certainly absent only if the hub itself says so: a proxy or a failing mirror also answers 404. */
  async describe(revision: string, file: string): Promise<RemoteFile | { absent: "certainly" | "probably" }> {
    if (!URL.canParse(this.#endpoint)) {
      throw new AglError("AGL_INVALID_OPTION", "HF_ENDPOINT is not a URL. Begin it with https://, or unset it.");
    }
    const first = new URL(`${this.#endpoint}/${this.model}/resolve/${encodeURIComponent(revision)}/${file}`);
    return this.#retrying(async (failures) => {
      const { response, url, commit } = await this.#head(first);
      const { status, headers } = response;
      if (status === 401 || status === 403) {
        const problem = `${this.model} is not a folder, and the hub has no such model open to you (HTTP ${status}).`;
        const remedy = "Check the name. If the model is gated or private, accept its terms and set HF_TOKEN.";
        throw new AglError("AGL_NOT_FOUND", `${problem} ${remedy}`);
      }
      if (status === 404 && commit && headers.get("x-error-code") === "EntryNotFound") return { absent: "certainly" };
      if (status === 404 && failures > 0) return { absent: "probably" };
      if (status >= 400) throw new BadAnswer(response);

      const etag = (headers.get("x-linked-etag") ?? headers.get("etag") ?? "").replace(/^W\/|"/g, "");
      // Both become file names.
      if (![commit, etag].every((name) => /^[\w-]+$/.test(name)))
        throw new Error("it does not answer as a model hub does");
      // A redirect's own length is not the file's.
      const size = headers.get("x-linked-size") ?? (response.ok ? headers.get("content-length") : null);
      return { file, url, commit, etag, bytes: Number(size) || undefined };
    });
  }

  /** Follows redirects up to one that describes the file. `url` is the hub's own, since a file server's expires. */
  async #head(first: URL) {
    let hub = { url: first, commit: "" };
    for (let url = first, redirects = 0; redirects <= MAX_REDIRECTS; redirects++) {
      const response = await this.#request("HEAD", url);
      const [commit, location] = ["x-repo-commit", "location"].map((name) => response.headers.get(name));
      if (commit) hub = { url, commit };
      if (!location || response.headers.has("x-linked-etag")) return { response, ...hub };
      url = new URL(location, url);
    }
    throw new Error("it redirects without end");
  }

  /** Fetches a file to `blob`, going on from whatever an earlier try or run left in `blob`.partial. */
  async download(remote: RemoteFile, blob: string): Promise<void> {
    const partial = `${blob}.partial`;
    const writing = <T>(work: Promise<T>) => work.catch((cause) => Promise.reject(storageError(blob, cause)));
    await writing(makeFolder(dirname(blob)));
    // Every write names its place, so two processes that fetch one file put the same bytes in the same places.
    const file = await writing(open(partial, constants.O_CREAT | constants.O_WRONLY));
    try {
      let bytes = (await file.stat()).size;
      let total = remote.bytes;
      const fetchRest = async () => {
        if (total && bytes >= total) return;
        // With no size to go by, a range might start past the end.
        const response = await this.#request("GET", remote.url, total ? bytes : 0);
        if (!response.ok || !response.body) {
          await response.body?.cancel();
          throw new BadAnswer(response);
        }
        if (response.status !== 206) bytes = 0;
        total ??= Number(response.headers.get("content-length")) || undefined;
        for await (const piece of response.body) {
          await writing(writeAt(file, piece, bytes));
          bytes += piece.length;
          this.context.onDownload?.({ file: remote.file, bytes, totalBytes: total ?? bytes });
        }
        if (bytes < (total ?? 1)) throw new Error("the file ended early");
      };
      await this.#retrying(fetchRest, () => bytes);
    } finally {
      await file.close();
    }
    try {
      if (await isIntact(partial, remote)) return await rename(partial, blob);
    } catch (cause) {
      // Another process may have finished first.
      if (isCached(blob)) return;
      throw storageError(blob, cause);
    }
    await rm(partial, { force: true });
    throw this.#unreachable(new Error(`${remote.file} arrived damaged`));
  }

  /** A try that takes `progress` further than it has been does not count as a failure. */
  async #retrying<T>(work: (failures: number) => Promise<T>, progress = () => 0): Promise<T> {
    const { signal, log } = this.context;
    for (let failures = 0, furthest = progress(); ; furthest = Math.max(furthest, progress())) {
      try {
        return await work(failures);
      } catch (cause) {
        if (AglError.is(cause) || signal?.aborted) throw cause;
        failures = progress() > furthest ? 0 : failures + 1;
        if (failures === MAX_FAILURES) throw this.#unreachable(cause);
        const asked = cause instanceof BadAnswer ? cause.seconds : 0;
        if (asked > 0) log.info(`The model hub asks for a wait of ${asked} s.`);
        await setTimeout(1000 * asked || 250 * failures ** 2, undefined, { signal });
      }
    }
  }

  #request(method: "HEAD" | "GET", url: URL, start = 0): Promise<Response> {
    const isTrusted = [new URL(this.#endpoint).origin, HUB].includes(url.origin);
    const headers = {
      // Compression would hide a file's size, and break ranges.
      "accept-encoding": "identity",
      ...(this.token && isTrusted && { authorization: `Bearer ${this.token}` }),
      ...(start > 0 && { range: `bytes=${start}-` }),
    };
    const limits = [this.context.signal, method === "HEAD" && AbortSignal.timeout(ANSWER_TIMEOUT_MS)];
    const signal = AbortSignal.any(limits.flatMap((limit) => limit || []));
    const redirect = method === "HEAD" ? "manual" : "follow";
    return this.#fetch(url, { method, headers, redirect, signal });
  }

  #unreachable(cause: unknown): AglError {
    const { message } = ((cause as Error).cause ?? cause) as Error;
    const problem = `Cannot download ${this.model} from ${new URL(this.#endpoint).host} (${message}).`;
    const remedy =
      "Check the network and HF_ENDPOINT, and HTTPS_PROXY if you use one, then run again: the download resumes.";
    const otherwise = "Or set HF_HUB_OFFLINE=1 to use what is cached, or `model` to a folder.";
    return new AglError("AGL_UNAVAILABLE", `${problem} ${remedy} ${otherwise}`, { cause });
  }
}

async function writeAt(file: FileHandle, piece: Uint8Array, position: number): Promise<void> {
  for (let done = 0; done < piece.length; ) {
    done += (await file.write(piece, done, piece.length - done, position + done)).bytesWritten;
  }
}

/** A mirror may name a file by its plain SHA-1, or by something that is no hash, which leaves only its size to check. */
async function isIntact(path: string, { etag, bytes }: RemoteFile): Promise<boolean> {
  const { size } = statSync(path);
  if (bytes && size !== bytes) return false;
  if (!/^([0-9a-f]{40}|[0-9a-f]{64})$/.test(etag)) return true;
  const hashes =
    etag.length === 64 ? [createHash("sha256")] : [createHash("sha1").update(`blob ${size}\0`), createHash("sha1")];
  for await (const piece of createReadStream(path)) for (const hash of hashes) hash.update(piece);
  return hashes.some((hash) => hash.digest("hex") === etag);
}
