import { bigramPolicy, policyContract } from "../src/index.js";

policyContract("bigram", bigramPolicy());
