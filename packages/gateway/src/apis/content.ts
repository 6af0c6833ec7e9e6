// A message's content, which each API sends as a string or as a list of parts with names of its own.
import { AglError, type ChatMessage, type Image, type PlacedImage } from "@agl/types";
import { parseImage } from "@agl/utils";
import { z } from "zod";

export type Content = { content: string; images?: PlacedImage[] };

/** A list, or a string that stands for the one item that `wrap` makes of it. */
export const listOf = <Item extends z.ZodType>(item: Item, wrap: (text: string) => unknown) =>
  z.preprocess(
    (value) => (typeof value === "string" ? [wrap(value)] : value),
    z.array(item, "expected a string or a list"),
  );

export const TEXT_ONLY = "this can hold text only. An image goes in a user's message or a tool's result";
export const TEXT_OR_IMAGE = "the gateway serves text and images, so leave out audio and files";
const NO_UPLOADS = "expected a data URL, since the gateway keeps no uploaded files";

/** Any text that should be an image's data URL. */
const imageSchema = z.string(NO_UPLOADS).transform((url, context) => {
  try {
    return parseImage(url, "the image");
  } catch (error) {
    if (!AglError.is(error)) throw error;
    context.addIssue(error.message.replace(/\.$/, ""));
    return z.NEVER;
  }
});

const sourceSchema = z.discriminatedUnion(
  "type",
  [
    z.object({ type: z.literal("base64"), media_type: z.string(), data: z.string() }),
    z.object({ type: z.literal("url"), url: z.string() }),
  ],
  "expected `base64`, since the gateway keeps no uploaded files",
);

/** Anthropic's. */
export const imageBlockSchema = z.object({
  type: z.literal("image"),
  source: sourceSchema
    .transform((source) => ("url" in source ? source.url : `data:${source.media_type};base64,${source.data}`))
    .pipe(imageSchema),
});

const textParts = [
  z.object({ type: z.enum(["text", "input_text", "output_text", "summary_text", "reasoning_text"]), text: z.string() }),
  z.object({ type: z.literal("refusal"), refusal: z.string() }),
] as const;

const detail = z.string().nullish();
const partSchema = z.discriminatedUnion(
  "type",
  [
    ...textParts,
    z.object({
      type: z.literal("image_url"),
      // LangChain also sends the URL by itself.
      image_url: z.preprocess(
        (url) => (typeof url === "string" ? { url } : url),
        z.object({ url: imageSchema, detail }),
      ),
    }),
    z.object({ type: z.literal("input_image"), image_url: imageSchema, detail }),
    imageBlockSchema,
  ],
  TEXT_OR_IMAGE,
);
type Part = z.output<typeof partSchema>;

/** A line break parts two texts. An image parts them by itself, as it does in a model's own template. */
export function joinParts(parts: Part[]): Content {
  const images: PlacedImage[] = [];
  let [content, separator] = ["", ""];
  for (const part of parts) {
    const piece = pieceOf(part);
    if (typeof piece === "string") content += separator + piece;
    else images.push({ ...piece, at: content.length });
    separator = typeof piece === "string" ? "\n" : "";
  }
  return images.length > 0 ? { content, images } : { content };
}

function pieceOf(part: Part): string | Omit<PlacedImage, "at"> {
  const detailed = (image: Image, detail?: string | null) =>
    detail && detail !== "auto" ? { ...image, detail } : image;
  if (part.type === "image") return part.source;
  if (part.type === "image_url") return detailed(part.image_url.url, part.image_url.detail);
  if (part.type === "input_image") return detailed(part.image_url, part.detail);
  return "text" in part ? part.text : part.refusal;
}

const asPart = (text: string) => ({ type: "text", text });

/** A string, or a list of parts in any API's spelling. */
export const contentSchema = listOf(partSchema, asPart).transform(joinParts);

/** The same, where no image may be. */
export const textSchema = listOf(z.discriminatedUnion("type", textParts, TEXT_ONLY), asPart).transform(
  (parts) => joinParts(parts).content,
);

/** In the whole chat, so with those that a request refers to and leaves out. It is Anthropic's limit too. */
const MAX_IMAGES = 100;

export function checkImages(messages: ChatMessage[]): void {
  let count = 0;
  for (const { role, images } of messages) {
    if (images && role === "assistant") {
      const problem = "An assistant's message has an image, and a model writes text only.";
      throw new AglError("AGL_INVALID_INPUT", `${problem} Put it in a user's message or a tool's result.`);
    }
    count += images?.length ?? 0;
  }
  if (count <= MAX_IMAGES) return;
  const problem = `The chat has ${count} images, and the limit is ${MAX_IMAGES}.`;
  throw new AglError("AGL_INVALID_INPUT", `${problem} Leave out the older ones.`);
}

/** How much memory messages hold in their images, in bytes. */
export function sizeOfImages(messages: Pick<ChatMessage, "images">[]): number {
  return messages.flatMap(({ images = [] }) => images).reduce((size, { data = "" }) => size + data.length, 0);
}
