// Images in chats and tasks. Their bytes are large and repeat, so what is stored only names them, by their hash.
import { AglError, type ChatMessage, type Image, isObject, type PlacedImage, type Store } from "@agl/types";
import { parseImage } from "./image-file.js";

/** As OpenAI's and Anthropic's APIs take an image. */
export function imageUrl({ hash, mediaType, data }: Image): string {
  if (data !== undefined) return `data:${mediaType};base64,${data}`;
  const problem = `The image ${hash.slice(0, 12)} comes from a stored call, which has no bytes.`;
  throw new AglError("AGL_INVALID_INPUT", `${problem} Get them with \`withImages(chat, store)\`.`);
}

/** A message's text and images, in the order in which the model is shown them. */
export function messageParts({
  content,
  images = [],
}: Pick<ChatMessage, "content" | "images">): (string | PlacedImage)[] {
  const text = content ?? "";
  const parts = images.flatMap((image, index) => [text.slice(images[index - 1]?.at ?? 0, image.at), image]);
  return [...parts, text.slice(images.at(-1)?.at ?? 0)].filter((part) => part !== "");
}

/** A message for a reader of text. Each image is a mark such as `[image 3f2a9c1e, 640×480]`, which tells it from others. */
export function messageText(message: Pick<ChatMessage, "content" | "images">): string {
  const mark = ({ hash, width, height }: Image) => `[image ${hash.slice(0, 8)}, ${width}×${height}]`;
  return messageParts(message)
    .map((part) => (typeof part === "string" ? part : mark(part)))
    .join("");
}

/** A message as OpenAI's chat completions spell it, with its images as parts of its content. */
export function toOpenAi({ images, ...message }: ChatMessage): Record<string, unknown> {
  if (!images?.length) return message;
  const content = messageParts({ ...message, images }).map((part) =>
    typeof part === "string" ? { type: "text", text: part } : { type: "image_url", image_url: { url: imageUrl(part) } },
  );
  return { ...message, content };
}

/** What a stored task has in place of an image's data URL, before the hash. */
const REFERENCE = "agl-image:";

/** The hash of the image that a value of a stored task stands for, if it does. */
export const referredHash = (value: unknown) =>
  typeof value === "string" && value.startsWith(REFERENCE) ? value.slice(REFERENCE.length) : undefined;

/** A task as a run stores it, with `agl-image:HASH` in place of each image's data URL, and those images. */
export function withoutImages<Task>(task: Task): { task: Task; images: Image[] } {
  const images = new Map<string, Image>();
  const stored = replaceIn(task, (value) => {
    const image = typeof value === "string" && value.startsWith("data:image/") && exactImage(value);
    if (!image) return value;
    images.set(image.hash, image);
    return REFERENCE + image.hash;
  });
  return { task: stored, images: [...images.values()] };
}

/** Any other text must reach the agent as it is, so only a URL that can be written again letter for letter is taken. */
function exactImage(url: string): Image | undefined {
  try {
    const image = parseImage(url);
    return imageUrl(image) === url ? image : undefined;
  } catch {
    return undefined;
  }
}

/** A stored chat or task, or a list of them, with the bytes of its images from the store. */
export async function withImages<Value>(value: Value, store: Pick<Store, "getImages">): Promise<Value> {
  const hashOf = (part: unknown) => (isStoredImage(part) ? part.hash : referredHash(part));
  const hashes = new Set<string>();
  replaceIn(value, (part) => {
    const hash = hashOf(part);
    if (hash !== undefined) hashes.add(hash);
    return part;
  });
  if (hashes.size === 0) return value;
  const found = new Map((await store.getImages?.([...hashes]))?.map((image) => [image.hash, image]));
  return replaceIn(value, (part) => {
    const hash = hashOf(part);
    if (hash === undefined) return part;
    const image = found.get(hash);
    if (image) return isStoredImage(part) ? { ...part, data: image.data } : imageUrl(image);
    const problem = `The store has no image ${hash.slice(0, 12)}, as an image goes with the last rollout that shows it.`;
    throw new AglError("AGL_NOT_FOUND", `${problem} Read it from its own store, before its rollouts are deleted.`);
  });
}

const isStoredImage = (value: unknown): value is Image =>
  isObject(value) && typeof value.hash === "string" && "mediaType" in value && "at" in value && !value.data;

/** JSON with each of its parts put through `replace`, from the outside in. What has no change in it is not copied. */
function replaceIn<Value>(value: Value, replace: (part: unknown) => unknown): Value {
  const replaced = replace(value);
  if (replaced !== value || typeof value !== "object" || value === null) return replaced as Value;
  const [keys, before] = [Object.keys(value), Object.values(value)];
  const after = before.map((member) => replaceIn(member, replace));
  if (after.every((member, index) => Object.is(member, before[index]))) return value;
  return (Array.isArray(value) ? after : Object.fromEntries(keys.map((key, index) => [key, after[index]]))) as Value;
}
