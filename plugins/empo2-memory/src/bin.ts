#!/usr/bin/env node
import { runCommand } from "@agl/internal/service";
import { COMMAND, serverSchema } from "./schemas.js";
import { serveMemory } from "./server.js";

await runCommand(COMMAND, serverSchema, serveMemory);
