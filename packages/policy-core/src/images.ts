// Images in prompts. Each position that an image fills holds an id made from the image's hash, so whatever compares
// token ids tells two images apart: a prefix tree, a cache, an algorithm that merges turns.
import type { ChatTokenizer } from "@agl/tokenizer";
import { AglError, type Image, type Sampler, type Tokens } from "@agl/types";
import { imagesOf } from "@agl/utils";
import { LRUCache } from "lru-cache";

/** How a model that sees makes room for an image in its prompt. */
export interface Vision {
  /** What its chat template writes for an image. */
  mark: string;
  /** The id of each position that an image fills. */
  token: number;
  /** The text that takes the mark's place. It refuses a file that cannot be decoded. */
  expand(file: Uint8Array): Promise<string>;
}

/** The file of each image, by the id that stands for it in a prompt. */
export type ImageFiles = Map<number, Uint8Array>;

/** With 13 hexadecimal digits added, an id is still an exact integer. */
const FIRST_ID = 2 ** 52;
const REMEMBERED_BYTES = 512 * 2 ** 20;
/** A policy that learns also keeps all that its last so many versions were shown, since their rows are yet to train. */
const HELD_VERSIONS = 4;

export const isImageId = (token: number) => token >= FIRST_ID;
const idOf = ({ hash }: Image) => FIRST_ID + Number.parseInt(hash.slice(0, 13), 16);

const invalid = (message: string) => new AglError("AGL_INVALID_INPUT", message);

interface Seen {
  hash: string;
  file: Uint8Array;
  expansion: Promise<Expansion>;
  /** Known once it is expanded. */
  positions?: number;
}

type Expansion = { text: string; positions: number };

export function createImages(model: string, tokenizer: ChatTokenizer, vision: Vision | undefined, learns: boolean) {
  const seen = new LRUCache<number, Seen>({
    maxSize: REMEMBERED_BYTES,
    sizeCalculation: ({ file }) => file.length + 1,
  });
  const held = learns ? [new Map<number, Seen>()] : [];
  const find = (id: number) => seen.get(id) ?? held.find((images) => images.has(id))?.get(id);

  function expansionOf(image: Image, { expand, token }: Vision): Promise<Expansion> {
    const known = find(idOf(image));
    if (known?.hash === image.hash) return known.expansion;
    if (known) throw invalid("Two images' hashes start alike. Save one of them again.");
    if (image.data === undefined) {
      throw invalid(`Image ${image.hash} has no \`data\`. Fetch that from its store.`);
    }
    const file = new Uint8Array(Buffer.from(image.data, "base64"));
    const expansion = expand(file).then((text) => {
      entry.positions = tokenizer.encode(text).filter((id) => id === token).length;
      return { text, positions: entry.positions };
    });
    const entry: Seen = { hash: image.hash, file, expansion };
    seen.set(idOf(image), entry);
    expansion.catch(() => seen.delete(idOf(image)));
    return expansion;
  }

  const encodeChat: Sampler["encodeChat"] = async (chat, options) => {
    const images = imagesOf(chat);
    if (images.length === 0) return tokenizer.encodeChat(chat, options);
    if (!vision) {
      const remedy = "Leave them out, or use a model that sees, such as HuggingFaceTB/SmolVLM-256M-Instruct.";
      throw new AglError("AGL_UNSUPPORTED", `${model} reads only text, and the chat has images. ${remedy}`);
    }
    const expansions = await Promise.all(images.map(async (image) => expansionOf(image, vision)));
    for (const id of images.map(idOf)) {
      const entry = find(id);
      if (entry) held[0]?.set(id, entry);
    }
    const ids = images.flatMap((image, i) => new Array<number>(expansions[i]?.positions ?? 0).fill(idOf(image)));
    const texts = expansions.map(({ text }) => text);
    const tokens = tokenizer.encodeChat(chat, { ...options, images: { mark: vision.mark, texts } });
    let filled = 0;
    return tokens.map((token) => (token === vision.token ? (ids[filled++] ?? token) : token));
  };

  /** Those that `sequences` show, if there are any. */
  function filesIn(sequences: Tokens[]): ImageFiles | undefined {
    const files: ImageFiles = new Map();
    for (const shown of sequences.map((tokens) => tokens.filter(isImageId))) {
      for (const id of new Set(shown)) {
        const { file, positions } = find(id) ?? {};
        if (!file || !positions) {
          throw invalid("A prompt shows an image that this policy has not encoded lately. Encode its chat again.");
        }
        if (shown.filter((token) => token === id).length % positions !== 0) {
          throw invalid(
            `A prompt holds only a part of an image, which fills ${positions} positions. Cut it elsewhere.`,
          );
        }
        files.set(id, file);
      }
    }
    return files.size > 0 ? files : undefined;
  }

  function nextVersion(): void {
    if (learns) held.unshift(new Map());
    held.splice(HELD_VERSIONS);
  }

  return { encodeChat, filesIn, nextVersion };
}
