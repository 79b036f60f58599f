import { common, createLowlight } from "lowlight";

export interface Token {
  text: string;
  scope?: string;
}

const lowlight = createLowlight(common);
type SyntaxNode = ReturnType<typeof lowlight.highlight>["children"][number];

/** The tokens of each line, or nothing for a language that has no grammar. */
export function tokenise(text: string, language: string): Token[][] | undefined {
  if (!lowlight.registered(language)) return undefined;
  const lines: Token[][] = [[]];
  function visit(node: SyntaxNode, scope?: string): void {
    if (node.type === "element") {
      const { className } = node.properties;
      for (const child of node.children) visit(child, Array.isArray(className) ? className.join(" ") : scope);
    } else if (node.type === "text") {
      for (const [index, piece] of node.value.split("\n").entries()) {
        if (index > 0) lines.push([]);
        if (piece) lines.at(-1)?.push({ text: piece, scope });
      }
    }
  }
  for (const node of lowlight.highlight(language, text).children) visit(node);
  return lines;
}
