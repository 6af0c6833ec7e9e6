import { existsSync } from "node:fs";
import { copyFile, readFile, symlink, writeFile } from "node:fs/promises";
import { homedir } from "node:os";
import { dirname, join, relative } from "node:path";
import { AglError, type OpenOptions } from "@agl/types";
import { replaceFile } from "../files.js";
import { download } from "./download.js";
import { describeFile, type RemoteFile } from "./requests.js";
import type { Files } from "./source.js";

const readLine = (path: string) =>
  readFile(path, "utf8").then(
    (text) => text.trim(),
    () => undefined,
  );

/**
 * A model on the Hugging Face hub, kept in the cache that its other clients use: blobs by hash, and for each commit a
 * folder of links to them. The hub is asked only for what the cache lacks, so a model never changes under a run.
 */
export async function openRepository(model: string, revision: string, context: OpenOptions): Promise<Files> {
  const { env } = process;
  const home = env.HF_HOME || join(env.XDG_CACHE_HOME || join(homedir(), ".cache"), "huggingface");
  const cache = join(env.HF_HUB_CACHE || join(home, "hub"), `models--${model.replace("/", "--")}`);
  const hub = {
    model,
    endpoint: (env.HF_ENDPOINT || "https://huggingface.co").replace(/\/+$/, ""),
    token: env.HF_TOKEN || (await readLine(join(home, "token"))),
    signal: context.signal,
  };

  async function store(remote: RemoteFile): Promise<void> {
    const [blob, link] = [join(cache, "blobs", remote.etag), join(cache, "snapshots", remote.commit, remote.file)];
    if (!existsSync(blob)) await download(hub, remote, blob, context.onDownload);
    // Windows lets only some users make links.
    await replaceFile(link, (path) => symlink(relative(dirname(link), blob), path).catch(() => copyFile(blob, path)));
  }

  const ref = join(cache, "refs", revision);
  let commit = (await readLine(ref)) ?? revision;
  if (!existsSync(join(cache, "snapshots", commit, "config.json"))) {
    const config = await describeFile(hub, revision, "config.json");
    if (!config) {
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
      const absent = join(cache, ".no_exist", commit, file);
      if (existsSync(join(dir, file))) return true;
      if (existsSync(absent)) return false;
      const remote = await describeFile(hub, commit, file);
      await (remote ? store(remote) : replaceFile(absent, (path) => writeFile(path, "")));
      return remote !== undefined;
    },
  };
}
