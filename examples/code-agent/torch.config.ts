import { defineConfig } from "@agl/core";
import { torchPolicy } from "@agl/policy-torch";
import codeAgent from "./agl.config.js";

// The same run on PyTorch. `--set policy.lora=false` trains every weight.
export default defineConfig({ ...codeAgent, policy: torchPolicy({ model: "HuggingFaceTB/SmolLM2-135M-Instruct" }) });
