// Images in chats and tasks. Their bytes are large and repeat, so what is stored only names them, by their hash.
import {
  AglError,
  type Call,
  type Chat,
  type ChatMessage,
  type Image,
  isObject,
  type PlacedImage,
  type Store,
} from "@agl/types";
import { parseImage } from "./image-file.js";

/** As OpenAI's and Anthropic's APIs take an image. */
export function imageUrl({ hash, mediaType, data }: Image): string {
  if (data !== undefined) return `data:${mediaType};base64,${data}`;
  const problem = `The image ${hash.slice(0, 8)} comes from a stored call, which has no bytes.`;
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
export function contentText(message: Pick<ChatMessage, "content" | "images">): string {
  const mark = ({ hash, width, height }: Image) => `[image ${hash.slice(0, 8)}, ${width}×${height}]`;
  return messageParts(message)
    .map((part) => (typeof part === "string" ? part : mark(part)))
    .join("");
}

/** A message as OpenAI's chat completions spell it, with its images as parts of its content. */
export function toOpenAi({ images, ...message }: ChatMessage): Record<string, unknown> {
  if (!images?.length) return message;
  const content = messageParts({ ...message, images }).map((part) =>
    typeof part === "string"
      ? { type: "text", text: part }
      : { type: "image_url", image_url: { url: imageUrl(part), detail: part.detail } },
  );
  return { ...message, content };
}

/** What a stored task has in place of an image's data URL. */
const REFERENCE = /^agl-image:([\da-f]{64})$/;
const HASH = /^[\da-f]{64}$/;

/** A task as a run stores it, with `agl-image:HASH` in place of each image's data URL, and those images. */
export function withoutImages<Task>(task: Task): { task: Task; images: Image[] } {
  const images = new Map<string, Image>();
  const stored = replaceIn(task, (part) => {
    const url = isPlaced(part) && part.data ? imageUrl(part) : part;
    const image = typeof url === "string" && url.startsWith("data:image/") && exactImage(url);
    if (!image) return part;
    images.set(image.hash, image);
    return isPlaced(part) ? withoutData(part) : `agl-image:${image.hash}`;
  });
  return { task: stored, images: [...images.values()] };
}

/** A task must reach its agent as it is, so only a URL that can be written again letter for letter is taken out. */
export function exactImage(url: string): Image | undefined {
  try {
    const image = parseImage(url);
    return imageUrl(image) === url ? image : undefined;
  } catch {
    return undefined;
  }
}

export const imagesOf = (chat: Chat | null | undefined) => chat?.messages.flatMap(({ images = [] }) => images) ?? [];

/** Puts a call's images in the store, but for those of a call that is there already, and gives the call to append. */
export async function storeImages(call: Call, rolloutId: string, store: Store, earlier?: Call): Promise<Call> {
  const shownIn = ({ request, sent }: Call) => [...imagesOf(request), ...imagesOf(sent)];
  const shown = shownIn(call);
  if (shown.length === 0 || !store.putImages) return call;
  const known = new Set(earlier && shownIn(earlier).map(({ hash }) => hash));
  const added = shown.filter(({ hash }) => !known.has(hash) && known.add(hash));
  if (added.length > 0) await store.putImages(rolloutId, added);
  const bare = (chat: Chat) => replaceIn(chat, (part) => (isPlaced(part) ? withoutData(part) : part));
  return { ...call, request: call.request && bare(call.request), sent: call.sent && bare(call.sent) };
}

/** The hashes of the images that a stored chat or task names and lacks the bytes of. */
export function namedImages(value: unknown): string[] {
  const hash = hashNamedBy(value);
  if (hash !== undefined) return [hash];
  return mayHoldImages(value) ? [...new Set(Object.values(value).flatMap(namedImages))] : [];
}

/** A stored chat or task, or a list of them, with the bytes of its images from the store. */
export async function withImages<Value>(value: Value, store: Pick<Store, "getImages">): Promise<Value> {
  const hashes = namedImages(value);
  if (hashes.length === 0) return value;
  const found = new Map<unknown, Image>((await store.getImages?.(hashes))?.map((image) => [image.hash, image]));
  return replaceIn(value, (part) => {
    const image = found.get(hashNamedBy(part));
    if (!isPlaced(part) || part.data) return image ? imageUrl(image) : part;
    if (image) return { ...part, data: image.data };
    const problem = `The store has no image ${part.hash.slice(0, 8)}, which goes with the last rollout that shows it.`;
    throw new AglError("AGL_NOT_FOUND", `${problem} Read a chat's images from its own store, before that is pruned.`);
  });
}

function hashNamedBy(part: unknown): string | undefined {
  if (typeof part === "string") return REFERENCE.exec(part)?.[1];
  return isPlaced(part) && !part.data ? part.hash : undefined;
}

const isPlaced = (part: unknown): part is PlacedImage =>
  isObject(part) &&
  typeof part.at === "number" &&
  HASH.test(String(part.hash)) &&
  String(part.mediaType).startsWith("image/");

/** Lists of token ids are long, and are passed over. */
const mayHoldImages = (value: unknown): value is object =>
  Array.isArray(value) ? value.some((item) => typeof item !== "number") : isObject(value);

const withoutData = ({ data: _, ...image }: PlacedImage): PlacedImage => image;

/** JSON with each of its parts put through `replace`, from the outside in. What has no change in it is not copied. */
function replaceIn<Value>(value: Value, replace: (part: unknown) => unknown): Value {
  const replaced = replace(value);
  if (replaced !== value || !mayHoldImages(value)) return replaced as Value;
  const before = Object.values(value);
  const after = before.map((member) => replaceIn(member, replace));
  if (after.every((member, index) => Object.is(member, before[index]))) return value;
  if (Array.isArray(value)) return after as Value;
  return Object.fromEntries(Object.keys(value).map((key, index) => [key, after[index]])) as Value;
}
