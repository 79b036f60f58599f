#!/usr/bin/env node

import module from "node:module";
import { pathToFileURL } from "node:url";
import { collectEarly, travelLight } from "../lib/runtime/engine.ts";
import { built } from "../lib/runtime/package.ts";

collectEarly();
if (!process.env.BATON_DATABASE_URL) travelLight();
// From Node 22 on.
if ("enableCompileCache" in module && typeof module.enableCompileCache === "function") module.enableCompileCache();

await import(pathToFileURL(built("src/cli/commands.ts")).href);
