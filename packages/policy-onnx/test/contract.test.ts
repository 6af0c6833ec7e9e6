import { policyContract } from "@agl/testing";
import { onnxPolicy } from "../src/index.js";
import { tinyModel } from "./support.js";

policyContract("onnx", onnxPolicy({ model: tinyModel() }));
policyContract("onnx with an 8-bit sampler", onnxPolicy({ model: tinyModel(), samplerPrecision: "int8" }), {
  tolerance: 0.2,
});
