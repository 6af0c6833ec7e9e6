import { policyContract } from "@agl/testing";
import { onnxPolicy } from "../src/index.js";
import { tinyModel } from "./support.js";

policyContract("onnx", onnxPolicy({ model: tinyModel() }));
