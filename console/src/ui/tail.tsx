import type { ComponentChildren, VNode } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";

const NEAR_END_PX = 40;

/** A scrolling area that stays at its end as it grows, unless the reader has scrolled up or is opening something. */
export function Tail({ class: name, children }: { class: string; children: ComponentChildren }): VNode {
  const host = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    const area = host.current;
    if (!area?.firstElementChild) return undefined;
    let [following, lastTop] = [true, 0];
    area.addEventListener("scroll", () => {
      const atEnd = area.scrollHeight - area.scrollTop - area.clientHeight < NEAR_END_PX;
      following = atEnd || (following && area.scrollTop >= lastTop);
      lastTop = area.scrollTop;
    });
    area.addEventListener("click", ({ target }) => {
      const opening = target instanceof Element && target.closest("[aria-expanded=false]");
      if (opening && area.scrollHeight > area.clientHeight) following = false;
    });
    const observer = new ResizeObserver(() => {
      if (following) area.scrollTop = area.scrollHeight;
    });
    observer.observe(area);
    observer.observe(area.firstElementChild);
    return () => observer.disconnect();
  }, []);
  return (
    <div ref={host} class={`tail ${name}`}>
      <div>{children}</div>
    </div>
  );
}
