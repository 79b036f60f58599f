const CONTROL_PICTURES = 0x2400;

/** Text from a model or a file, made unable to move the cursor, hide a line or reorder one. */
export function inert(text: string): string {
  return text.replace(/[^\P{Cc}\n\t]|\p{Bidi_Control}/gu, (character) => {
    const code = character.charCodeAt(0);
    return code < 0x20 ? String.fromCharCode(CONTROL_PICTURES + code) : "\ufffd";
  });
}

/** A file's path, or both paths of one that was renamed, on one line. */
export function fileLabel({ path, old_path }: { path: string; old_path?: string }): string {
  return inert(old_path ? `${old_path} → ${path}` : path).replaceAll("\n", "␊");
}
