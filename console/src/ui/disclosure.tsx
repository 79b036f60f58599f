import { useSignal } from "@preact/signals";
import { ChevronRight } from "lucide-preact";
import type { ComponentChildren, VNode } from "preact";

interface Props {
  class: string;
  summary: ComponentChildren;
  /** Holds until the user opens or closes it. */
  openByDefault?: boolean;
  /** Called only while it is open, so that what is closed costs nothing. */
  children(): ComponentChildren;
}

export function Disclosure({ class: name, summary, openByDefault = false, children }: Props): VNode {
  const chosen = useSignal<boolean>();
  const open = chosen.value ?? openByDefault;
  return (
    <div class={`disclosure ${name}`}>
      <button
        type="button"
        aria-expanded={open}
        onClick={() => {
          chosen.value = !open;
        }}
      >
        {summary}
        <ChevronRight class="chevron" />
      </button>
      {open && <div class="disclosed">{children()}</div>}
    </div>
  );
}
