import { z } from "zod";
import { variableName } from "../lib/reading/document.ts";

/** What a program that Baton starts is given. */
export const processEnv = {
  env: z.record(variableName, z.string()).default({}),
  pass_env: z.array(variableName).default([]),
};
