import { Menu } from "lucide-preact";
import type { VNode } from "preact";
import { SESSION_LIST } from "./route.ts";

/** The way to the sessions on a screen that has no room for the sidebar. */
export function BackLink(): VNode {
  return (
    <a class="button quiet icon back-link" href={SESSION_LIST} title="All sessions">
      <Menu />
    </a>
  );
}
