import { hash } from "node:crypto";
import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { AglError, type ChatMessage } from "@agl/types";
import {
  contentText,
  imageUrl,
  messageParts,
  parseImage,
  readImage,
  toOpenAi,
  withImages,
  withoutImages,
} from "@agl/utils";
import fc from "fast-check";
import { expect, onTestFinished, test } from "vitest";
import { dataUrl, FILES, png } from "./pictures.js";

const STILL = [
  ["image/png", png(0)],
  ["image/jpeg", FILES.jpeg],
  ["image/jpeg", FILES.progressiveJpeg],
  ["image/webp", FILES.webp],
  ["image/webp", FILES.losslessWebp],
  ["image/gif", FILES.gif],
] as const;

test.each(STILL)("%s is the same image as bytes and as a data URL", (mediaType, file) => {
  const image = { hash: hash("sha256", file), mediaType, width: 3, height: 2, data: file.toString("base64") };
  expect(parseImage(file)).toEqual(image);
  expect(parseImage(dataUrl(file, mediaType))).toEqual(image);
  expect(imageUrl(image)).toBe(dataUrl(file, mediaType));
  // Phones put a film or a depth map after the picture.
  expect(parseImage(Buffer.concat([file, Buffer.from("more")]))).toMatchObject({ mediaType, width: 3 });
});

test.each(STILL)("%s is refused when it is cut short anywhere", (_, file) => {
  for (let length = 0; length < file.length; length++) {
    expect(() => parseImage(file.subarray(0, length))).toThrow(/^The image is .*damaged/);
  }
});

test("the end of a JPEG's thumbnail is not taken for its own", () => {
  const segment = Buffer.concat([Buffer.of(0xff, 0xe1, 0, FILES.jpeg.length + 2), FILES.jpeg]);
  const photo = Buffer.concat([FILES.jpeg.subarray(0, 2), segment, FILES.jpeg.subarray(2)]);
  expect(parseImage(photo).width).toBe(3);
  expect(() => parseImage(photo.subarray(0, -3))).toThrow("cut short");
});

test("a damaged file is read or refused, and never breaks the reader", () => {
  const edits = fc.array(fc.tuple(fc.nat(), fc.constantFrom(0, 1, 0x2c, 0x7f, 0xff)), { maxLength: 3 });
  fc.assert(
    fc.property(fc.constantFrom(png(0), ...Object.values(FILES)), edits, fc.nat(40), (whole, changes, cut) => {
      const file = Buffer.from(whole.subarray(0, whole.length - cut));
      for (const [at, byte] of changes) file[at % file.length] = byte;
      try {
        expect(parseImage(file).width).toBeGreaterThan(0);
      } catch (error) {
        if (!AglError.is(error, "AGL_INVALID_INPUT")) throw error;
      }
    }),
    { seed: 1, numRuns: 2000 },
  );
});

const narrowGif = Buffer.from(FILES.gif).fill(1, 6, 7);
test.each(
  [
    [FILES.animatedPng, "is animated"],
    [FILES.animatedWebp, "is animated"],
    [FILES.animatedGif, "is animated"],
    [FILES.avif, "is AVIF. Save it as PNG, JPEG, WebP or GIF."],
    [FILES.bmp, "Save it as PNG, JPEG, WebP or GIF."],
    [png(0, 6000, 6000, 1), "is 6000×6000, and the limit is 32 megapixels"],
    [png(0, 20_000, 1), "16384 pixels a side"],
    [png(0, 0, 2), "damaged"],
    [png(0).fill(1, 44, 45), "damaged"],
    [narrowGif, "damaged"],
    [Buffer.concat([png(0)], 2 ** 24 + 1), "is over 16 MiB"],
    [dataUrl(png(0), "image/jpeg"), 'is labelled "image/jpeg", but is image/png'],
    [`data:image/png;base64,b'${png(0).toString("base64")}'`, `has "'" in its base64`],
    ["https://example.com/cat.png", "fetches no URL"],
    ["pictures/cat.png", "list that key in `images`"],
  ].map(([source, problem]) => ({ source, problem })),
)("an image that $problem is refused", ({ source, problem }) => {
  expect(() => parseImage(source as string)).toThrow(problem as string);
});

test("a data URL may be spelt as other programs write it", () => {
  const wrapped = FILES.jpeg.toString("base64").replace(/.{76}/g, "$&\n");
  expect(parseImage(`data:IMAGE/JPG;name=cat.jpg;base64,${wrapped}`)).toEqual(parseImage(FILES.jpeg));
});

test("a file's content decides its type", async () => {
  const dir = await mkdtemp(join(tmpdir(), "agl-"));
  onTestFinished(() => rm(dir, { recursive: true }));
  await writeFile(join(dir, "cat.png"), FILES.jpeg);
  expect(await readImage(join(dir, "cat.png"))).toEqual(parseImage(FILES.jpeg));
  await expect(readImage(dir)).rejects.toThrow(`The image ${dir} is not a file`);
});

const [dark, light] = [parseImage(png(0)), parseImage(png(255))];
const images = [
  { ...dark, at: 0 },
  { ...light, at: 4 },
];
const message: ChatMessage = { role: "user", content: " or ?", images };

test("a message's images stand where they were sent", () => {
  expect(messageParts(message)).toEqual([images[0], " or ", images[1], "?"]);
  expect(contentText(message)).toBe(`[image ${dark.hash.slice(0, 8)}, 3×2] or [image ${light.hash.slice(0, 8)}, 3×2]?`);
  expect(toOpenAi(message)).toEqual({
    role: "user",
    content: [
      { type: "image_url", image_url: { url: dataUrl(png(0)) } },
      { type: "text", text: " or " },
      { type: "image_url", image_url: { url: dataUrl(png(255)) } },
      { type: "text", text: "?" },
    ],
  });
});

test("stored tasks and chats get their images back", async () => {
  const broken = dataUrl(png(0).subarray(0, 40));
  const task = { pages: [imageUrl(dark), imageUrl(light)], cover: imageUrl(dark), broken };
  const stored = withoutImages(task);
  const [first, second] = [`agl-image:${dark.hash}`, `agl-image:${light.hash}`];
  expect(stored).toEqual({ task: { pages: [first, second], cover: first, broken }, images: [dark, light] });

  const store = { getImages: async () => stored.images };
  const bare = { ...message, images: images.map(({ data: _, ...image }) => image) };
  expect(await withImages([stored.task, { messages: [bare] }], store)).toEqual([task, { messages: [message] }]);
  expect(() => toOpenAi(bare)).toThrow("withImages");
  await expect(withImages(bare, { getImages: async () => [dark] })).rejects.toMatchObject({ code: "AGL_NOT_FOUND" });
});
