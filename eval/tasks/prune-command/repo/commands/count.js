import { readdirSync } from "node:fs";
import { UsageError } from "../usage.js";

export const count = {
  usage: "count <dir>",
  run(args) {
    if (args.length !== 1) throw new UsageError("count takes one folder");
    const entries = readdirSync(args[0], { withFileTypes: true });
    console.log(entries.filter((entry) => entry.isFile() && /^backup-\d+\.json$/.test(entry.name)).length);
  },
};
