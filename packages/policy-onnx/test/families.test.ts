import { test } from "vitest";
import { expectRecorded, FAMILIES, fixture, open, tinyModel } from "./support.js";

test.each(FAMILIES)("%s has the log-probs, entropies and LoRA gradients of transformers and PEFT", async (family) => {
  const policy = await open({ model: tinyModel(family), from: fixture(family, "adapter") });
  await expectRecorded(policy, fixture(family));
});
