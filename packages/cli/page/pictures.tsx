import type { ComponentChildren } from "preact";
import { urlOf } from "./data.js";

/** How a stored task names an image, and how a transcript's text marks one. */
const [REFERENCE, MARK] = [/"?(agl-image:[\da-f]{64})"?/, /(\[image [\da-f]{8}, \d+×\d+\])/];

interface Props {
  run: string;
  text: string;
}

/** A value of a task, with its images in place of their names. */
export const TaskText = ({ run, text }: Props) =>
  withPictures(run, text.split(REFERENCE), (reference) => reference.slice(-64));

/** A message, with its images in place of their marks. A mark that someone typed stays text. */
export const MessageText = ({ run, text, images = [] }: Props & { images?: { hash: string }[] }) =>
  withPictures(run, text.split(MARK), (mark) => images.find(({ hash }) => mark.includes(hash.slice(0, 8)))?.hash);

/** Every second piece names an image, which opens at its full size. */
function withPictures(run: string, pieces: string[], hashOf: (name: string) => string | undefined): ComponentChildren {
  return pieces.map((piece, index) => {
    const hash = index % 2 === 1 && hashOf(piece);
    if (!hash) return piece;
    const url = urlOf("image", { run, hash });
    return (
      <a key={index} class="picture" href={url} target="_blank" rel="noreferrer">
        <img src={url} alt={`[image ${hash.slice(0, 8)}]`} title={piece} loading="lazy" />
      </a>
    );
  });
}
