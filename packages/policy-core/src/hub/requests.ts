import { AglError } from "@agl/types";

export interface Hub {
  model: string;
  endpoint: string;
  token: string | undefined;
  signal: AbortSignal | undefined;
}

export interface RemoteFile {
  file: string;
  url: string;
  commit: string;
  /** The SHA-256 of a large file, or git's hash of a small one. */
  etag: string;
  bytes: number;
}

const ANSWER_TIMEOUT_MS = 15_000;
const MAX_REDIRECTS = 5;

/** Compression would hide a file's size, and break ranges. */
export function headersFor({ token }: Hub): Record<string, string> {
  return { "accept-encoding": "identity", ...(token && { authorization: `Bearer ${token}` }) };
}

export function unreachable({ model, endpoint }: Hub, cause: unknown): AglError {
  const { message } = ((cause as Error).cause ?? cause) as Error;
  const problem = `Cannot download ${model} from ${new URL(endpoint).host} (${message}).`;
  const remedy = "Check the network and HF_ENDPOINT, then run again: the download resumes. Or set `model` to a folder.";
  return new AglError("AGL_UNAVAILABLE", `${problem} ${remedy}`, { cause });
}

/** Undefined if the model has no such file. */
export async function describeFile(hub: Hub, revision: string, file: string): Promise<RemoteFile | undefined> {
  if (!URL.canParse(hub.endpoint)) {
    throw new AglError("AGL_INVALID_OPTION", "HF_ENDPOINT is not a URL. Begin it with https://, or unset it.");
  }
  const url = `${hub.endpoint}/${hub.model}/resolve/${encodeURIComponent(revision)}/${file}`;
  const { status, headers } = await head(hub, new URL(url)).catch((cause) => {
    throw unreachable(hub, cause);
  });
  if (status === 404) return undefined;
  if (status === 401 || status === 403) {
    const problem = `${hub.model} is not a folder, and the hub has no such model open to you (HTTP ${status}).`;
    const remedy = "Check the name. If the model is gated or private, accept its terms and set HF_TOKEN.";
    throw new AglError("AGL_NOT_FOUND", `${problem} ${remedy}`);
  }
  const commit = headers.get("x-repo-commit") ?? "";
  const etag = (headers.get("x-linked-etag") ?? headers.get("etag") ?? "").replace(/^W\/|"/g, "");
  // Both become file names.
  if (status >= 400 || ![commit, etag].every((name) => /^[\w-]+$/.test(name))) {
    throw unreachable(hub, new Error(status >= 400 ? `HTTP ${status}` : "it does not answer as a model hub does"));
  }
  return { file, url, commit, etag, bytes: Number(headers.get("x-linked-size") ?? headers.get("content-length")) };
}

/** Follows redirects within the hub. One that leaves it, for a file server, carries the file's description itself. */
async function head(hub: Hub, url: URL, redirects = 0): Promise<Response> {
  const signal = AbortSignal.any([AbortSignal.timeout(ANSWER_TIMEOUT_MS), ...(hub.signal ? [hub.signal] : [])]);
  const response = await fetch(url, { method: "HEAD", headers: headersFor(hub), redirect: "manual", signal });
  const location = response.headers.get("location");
  if (!location || redirects === MAX_REDIRECTS) return response;
  const next = new URL(location, url);
  return next.origin === url.origin ? head(hub, next, redirects + 1) : response;
}
