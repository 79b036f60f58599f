import type { Signal } from "@preact/signals";
import type { VNode } from "preact";

interface Props {
  text: Signal<string>;
  label: string;
  placeholder?: string;
  shortcut?: string;
  /** If given, Enter calls it, and Shift+Enter makes a new line. */
  onEnter?(): void;
}

export function TextBox({ text, label, placeholder = label, shortcut, onEnter }: Props): VNode {
  return (
    <textarea
      aria-label={label}
      aria-keyshortcuts={shortcut}
      placeholder={placeholder}
      value={text.value}
      onInput={({ currentTarget }) => {
        text.value = currentTarget.value;
      }}
      onKeyDown={(event) => {
        if (!onEnter || event.key !== "Enter" || event.shiftKey || event.isComposing) return;
        event.preventDefault();
        onEnter();
      }}
    />
  );
}
