import type { Image, Store } from "@agl/types";
import { parseImage } from "@agl/utils";
import { enqueueIds, read, type Suite } from "./suite.js";

/** A GIF of one grey pixel. */
function pixel(shade: number): Image {
  const gif = Buffer.from("R0lGODdhAQABAIAAAAAAAAAAACwAAAAAAQABAAACAkQBADs=", "base64");
  return parseImage(gif.fill(shade, 13, 16));
}

export function imageCases({ it: test, expect }: Suite): void {
  const [dark, light] = [pixel(0), pixel(255)];
  const it = (title: string, body: (store: Required<Store>) => Promise<void>) =>
    test(title, async (store) => store.putImages && body(store as Required<Store>));
  const kept = (store: Required<Store>) => store.getImages([dark.hash, light.hash]);

  it("keeps an image until the last rollout that shows it is deleted", async (store) => {
    await enqueueIds(store, "a", "b");
    await store.putImages("a", [dark, light, dark]);
    await store.putImages("a", [dark]);
    await store.putImages("b", [light]);
    expect(await kept(store)).toEqual([dark, light]);
    await store.deleteRollouts(["a", "a"]);
    expect(await kept(store)).toEqual([light]);
    await store.deleteRollouts(["b"]);
    expect(await kept(store)).toEqual([]);
  });

  it("keeps a task's images from the moment that it is queued, and outside its record", async (store) => {
    const request = { id: "a", input: `agl-image:${dark.hash}`, images: [dark] };
    await store.enqueue([request, request]);
    expect(await kept(store)).toEqual([dark]);
    expect(JSON.stringify(await read(store))).not.toContain(dark.data);
    await store.enqueue([{ id: "b", input: request.input }]);
    await store.deleteRollouts(["a"]);
    expect(await kept(store)).toEqual([dark]);
    await store.deleteRollouts(["b"]);
    expect(await kept(store)).toEqual([]);
  });

  it("loses no image that one rollout takes up while others let it go", async (store) => {
    const ids = Array.from({ length: 10 }, (_, index) => String(index));
    const show = (id: string) => store.enqueue([{ id, input: null, images: [dark] }]);
    await Promise.all(ids.map(show));
    await Promise.all([...ids.map((id) => store.deleteRollouts([id])), show("last")]);
    expect(await kept(store)).toEqual([dark]);
    await store.deleteRollouts(["last"]);
    expect(await kept(store)).toEqual([]);
    await show("again");
    expect(await kept(store)).toEqual([dark]);
  });

  it("refuses an image that is not what it says, or that is for an unknown rollout", async (store) => {
    await enqueueIds(store, "a");
    for (const wrong of [{ data: dark.data }, { data: undefined }, { mediaType: "text/html" }]) {
      const put = store.putImages("a", [{ ...light, ...wrong }]);
      await expect(put).rejects.toMatchObject({ code: "AGL_INVALID_INPUT" });
    }
    await expect(store.putImages("unknown", [dark])).rejects.toMatchObject({ code: "AGL_NOT_FOUND" });
    expect(await kept(store)).toEqual([]);
  });
}
