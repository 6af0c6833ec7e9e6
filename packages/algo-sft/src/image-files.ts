// The images that a file of chats names by their paths. Each is checked when the file is read, and read again when its
// batch trains, so that a data set need not fit in memory.
import { resolve } from "node:path";
import { AglError, type Chat, failureOf, type Image, isObject } from "@agl/types";
import { imageUrl, readImage, withImages } from "@agl/utils";

export class ImageFiles {
  /** By hash. */
  readonly #paths = new Map<string, string>();

  constructor(private readonly folder: string) {}

  /** Messages or Responses items, with a data URL in place of each path. */
  inline(messages: Record<string, unknown>[]): Promise<object[]> {
    const inlineAll = (parts: unknown) =>
      Array.isArray(parts) ? Promise.all(parts.map((part) => this.#inline(part))) : parts;
    return Promise.all(
      messages.map(async (message) => ({
        ...message,
        content: await inlineAll(message.content),
        output: await inlineAll(message.output),
      })),
    );
  }

  async #inline(part: unknown): Promise<unknown> {
    if (!isObject(part)) return part;
    const url = isObject(part.image_url) ? part.image_url.url : part.image_url;
    if (typeof url !== "string" || /^(data|https?):/i.test(url)) return part;
    const path = resolve(this.folder, url);
    const image = await read(path);
    this.#paths.set(image.hash, path);
    return { ...part, image_url: part.type === "input_image" ? imageUrl(image) : { url: imageUrl(image) } };
  }

  withoutBytes(chat: Chat): Chat {
    const messages = chat.messages.map((message) => {
      const images = message.images?.map((image) =>
        this.#paths.has(image.hash) ? { ...image, data: undefined } : image,
      );
      return images ? { ...message, images } : message;
    });
    return { ...chat, messages };
  }

  readonly withBytes = (chat: Chat): Promise<Chat> =>
    withImages(chat, { getImages: (hashes) => Promise.all(hashes.map((hash) => this.#readAgain(hash))) });

  async #readAgain(hash: string): Promise<Image> {
    const path = this.#paths.get(hash) as string;
    const image = await read(path);
    if (image.hash === hash) return image;
    throw new AglError("AGL_INVALID_INPUT", `The image ${path} has changed since the run began.`);
  }
}

function read(path: string): Promise<Image> {
  return readImage(path).catch((cause) => {
    if (AglError.is(cause)) throw cause;
    const problem = `An image cannot be read (${failureOf(cause).message}).`;
    throw new AglError("AGL_NOT_FOUND", `${problem} Its path starts from the folder of the file of chats.`, { cause });
  });
}
