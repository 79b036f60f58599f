import { dirname, resolve } from "node:path";
import { readDocument } from "../../lib/reading/document.ts";
import { inert } from "../../lib/showing/inert.ts";
import { type ConfigFile, fileSchema, workspaceSchema } from "../schema.ts";
import { namedFiles } from "./named-files.ts";
import { type Decision, decisionOn, digestOf } from "./record.ts";
import { type Claims, partSettings } from "./safe.ts";

/** In a sandbox these can do no more than any command of an agent. */
const COMMANDS = ["workspaces.default.setup", "workspaces.default.check"];

export interface Situation {
  /** The user could be asked, so nothing passes unasked. */
  terminal: boolean;
  /** The workspace's commands will run in a sandbox. */
  sandboxed: boolean;
}

/** The settings that hold, and why they may be fewer than the file has. */
export interface Admitted {
  file: ConfigFile;
  warning?: string;
  /** Only the safe settings hold. */
  isLimited: boolean;
  /** Commands that the user has not trusted hold, so a sandbox that fails must stop them. */
  needsSandbox: boolean;
}

/** A settings file that Baton found by itself, which may have come with a stranger's repository. */
export class FoundFile {
  readonly path: string;
  readonly whole: ConfigFile;
  readonly warnings: string[];
  readonly #safe: ConfigFile;
  readonly #claims: Claims;
  readonly #decision: Decision | undefined;

  constructor(path: string) {
    const { value, written, warnings } = readDocument(path, fileSchema);
    const { safe, claims } = partSettings(written, value);
    this.path = path;
    this.whole = value;
    this.warnings = warnings;
    this.#safe = safe;
    this.#claims = new Map([...claims, ...namedFiles(value, dirname(path))]);
    this.#decision = decisionOn(path);
  }

  /** Whether a sandbox would make any difference to what needs trust. */
  get hasUntrustedCommands(): boolean {
    return COMMANDS.some((name) => this.#claims.has(name)) && this.standing(false) !== "trusted";
  }

  /** What needs the user's trust. */
  claims(sandboxed: boolean): Claims {
    return new Map([...this.#claims].filter(([name]) => !(sandboxed && COMMANDS.includes(name))));
  }

  /** Whether the user's last answer was given without seeing this as it now is. */
  hasChanged(name: string): boolean {
    const now = this.#claims.has(name) ? digestOf(this.#claims.get(name)) : undefined;
    return this.#decision !== undefined && this.#decision.digests.get(name) !== now;
  }

  standing(sandboxed: boolean): "trusted" | "declined" | "new" | "changed" {
    const needed = [...this.claims(sandboxed).keys()];
    if (needed.length === 0) return "trusted";
    if (!this.#decision) return "new";
    // Taking a setting away can allow more too, as with one that switched a server off.
    const gone = [...this.#decision.digests.keys()].filter((name) => !COMMANDS.includes(name));
    if ([...needed, ...gone].some((name) => this.hasChanged(name))) return "changed";
    return this.#decision.trusted ? "trusted" : "declined";
  }

  admit({ terminal, sandboxed }: Situation, cwd: string): Admitted {
    const standing = this.standing(sandboxed);
    const needsSandbox = sandboxed && this.hasUntrustedCommands;
    if (standing === "trusted") return { file: this.whole, isLimited: false, needsSandbox };

    const names = [...this.claims(sandboxed).keys()].join(", ").replaceAll("\n", " ");
    const state = `${this.path} ${standing === "changed" && this.#decision?.trusted ? "has changed since you trusted it" : "is not trusted"}`;
    const cure = "Run `baton trust` if you trust it, or name it with --config.";
    if (!terminal && dirname(this.path) === resolve(cwd) && this.#decision?.trusted !== false) {
      const warning = inert(
        `${state}. With no terminal to ask on, Baton uses these of its settings: ${names}. ${cure}`,
      );
      return { file: this.whole, warning, isLimited: false, needsSandbox: false };
    }
    const warning = inert(`${state}, so Baton leaves these out, and keeps any deny and ask rules: ${names}. ${cure}`);
    return { file: sandboxed ? this.#safeWithCommands() : this.#safe, warning, isLimited: true, needsSandbox };
  }

  #safeWithCommands(): ConfigFile {
    const { setup, check } = this.whole.workspaces.default ?? {};
    const workspace = this.#safe.workspaces.default ?? workspaceSchema.parse({});
    return { ...this.#safe, workspaces: { default: { ...workspace, setup, check } } };
  }
}
