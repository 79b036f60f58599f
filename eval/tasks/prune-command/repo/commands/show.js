import { readFileSync } from "node:fs";
import { join } from "node:path";
import { UsageError } from "../usage.js";

export const show = {
  usage: "show <dir> <number>",
  run(args) {
    if (args.length !== 2 || !/^\d+$/.test(args[1])) throw new UsageError("show takes a folder and a number");
    process.stdout.write(readFileSync(join(args[0], `backup-${args[1]}.json`)));
  },
};
