import { grpo } from "@agl/algo-grpo";
import { defineConfig } from "@agl/core";
import { onnxPolicy } from "@agl/policy-onnx";
import { z } from "zod";
import { agent, bookingSchema } from "./agent.js";

const task = z.object({ message: z.string(), city: z.string(), nights: z.coerce.number() });

/** A reward of 1 for each rollout whose booking agrees with the task on one field. */
function matches(field: "city" | "nights") {
  return (group: { task: z.output<typeof task>; results: { output: unknown }[] }) =>
    group.results.map(({ output }) => Number(bookingSchema.safeParse(output).data?.[field] === group.task[field]));
}

export default defineConfig<z.output<typeof task>>({
  agent,
  task,
  train: "bookings.csv",
  val: 0.2,
  rewards: { city: { fn: matches("city"), weight: 0.5 }, nights: { fn: matches("nights"), weight: 0.5 } },
  policy: onnxPolicy({ model: "HuggingFaceTB/SmolLM2-135M-Instruct" }),
  algorithm: grpo({ steps: 10, tasksPerStep: 8, groupSize: 8 }),
});
