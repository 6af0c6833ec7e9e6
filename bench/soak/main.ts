// Whether a long run stays sound. Name `pace` or `faults` to run only that part.
import { parseArgs } from "node:util";
import { runParts } from "../harness.js";
import { faults } from "./faults.js";
import { pace } from "./pace.js";

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    /** How long `faults` trains. */
    minutes: { type: "string", default: "30" },
    /** Has `faults` train the bigram policy in place of SmolLM2-135M. */
    toy: { type: "boolean", default: false },
  },
});

await runParts({ pace, faults: () => faults(Number(values.minutes), values.toy) }, positionals);
