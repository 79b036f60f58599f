import { readdirSync, readFileSync } from "node:fs";
import { join, sep } from "node:path";
import Handlebars from "handlebars";
import { Failure, messageOf } from "./failure.ts";
import { shipped } from "./runtime/package.ts";
import { decode } from "./text.ts";

/** Everything Baton says to a model: the Markdown templates in `prompts/`, with the user's own laid over them. */
export class Prompts {
  readonly #templates = new Map<string, { file: string; fill: Handlebars.TemplateDelegate }>();

  constructor(userDir?: string) {
    this.#load(shipped("prompts"));
    if (userDir) this.#load(userDir);
  }

  /** Fills `prompts/<name>.md`. Values stay text, and a variable that is not given is an error. */
  render(name: string, variables: object = {}): string {
    const template = this.#templates.get(name);
    if (!template) throw new Failure("bad_prompt", `There is no prompt named ${name}.md.`);
    try {
      return template.fill(variables).trim();
    } catch (error) {
      const offered = Object.keys(variables).join(", ") || "none";
      throw new Failure("bad_prompt", `${template.file}: ${messageOf(error)}. Its variables are: ${offered}.`);
    }
  }

  #load(dir: string): void {
    for (const path of readdirSync(dir, { recursive: true, encoding: "utf8" })) {
      if (!/\.md$/i.test(path)) continue;
      const file = join(dir, path);
      const source = decode(readFileSync(file)).replaceAll("\r\n", "\n");
      const name = path.slice(0, -".md".length).replaceAll(sep, "/").toLowerCase();
      this.#templates.set(name, { file, fill: Handlebars.compile(source, { strict: true, noEscape: true }) });
    }
  }
}
