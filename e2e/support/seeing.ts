import { dataUrl, png } from "../../packages/utils/test/pictures.js";
import { ask } from "./toy.js";

export { dataUrl, png };

/** The toy policy tells these apart, as the last bytes of their ids differ. */
export const PICTURES = { dark: png(0, 64, 48), light: png(230, 64, 48) };

export const imagePart = (url) => ({ type: "image_url", image_url: { url } });

/** A low byte for the dark picture and a high one for the light, which only the picture tells the model. */
export async function looker({ picture, answer }, { llm }) {
  const byte = (await ask(llm, [{ type: "text", text: "Which?" }, imagePart(picture)])).codePointAt(0) ?? 0;
  return answer === "dark" ? byte >= 1 && byte <= 64 : byte >= 192;
}

const taskFile = (name, count) =>
  Array.from({ length: count }, (_, index) => {
    const answer = index % 2 ? "light" : "dark";
    return JSON.stringify({ id: `${name} ${index}`, picture: `pictures/${answer}.png`, answer });
  }).join("\n");

export const SEEING_FILES = {
  "data/train.jsonl": taskFile("train", 8),
  "data/val.jsonl": taskFile("val", 4),
  "data/pictures/dark.png": PICTURES.dark,
  "data/pictures/light.png": PICTURES.light,
};

export const SEEING = { agent: looker, train: "data/train.jsonl", val: "data/val.jsonl", images: ["picture"] };
