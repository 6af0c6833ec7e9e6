import { storeContract } from "@agl/testing";
import { memoryStore } from "../src/index.js";

storeContract("memory", memoryStore);
