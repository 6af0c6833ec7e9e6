#!/usr/bin/env node
import { runCommand } from "@agl/utils/service";
import { COMMAND, serverSchema } from "./schemas.js";
import { serveMemory } from "./service.js";

await runCommand(COMMAND, serverSchema, serveMemory);
