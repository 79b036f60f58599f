export function parse(_text) {
  throw new Error("not implemented");
}
