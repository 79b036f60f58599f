import { CircleAlert, LoaderCircle, type LucideIcon, TriangleAlert } from "lucide-preact";
import type { ComponentChildren, VNode } from "preact";
import { inert } from "../../../src/lib/showing/inert.ts";
import type { Resource } from "./state/async.ts";

export function Spinner(): VNode {
  return <LoaderCircle class="spinner" />;
}

export function Loading({ what }: { what: string }): VNode {
  return (
    <p class="loading" role="status">
      <Spinner /> Loading {what}…
    </p>
  );
}

interface EmptyProps {
  icon: LucideIcon;
  title: string;
  children: ComponentChildren;
}

export function Empty({ icon: Icon, title, children }: EmptyProps): VNode {
  return (
    <div class="empty">
      <Icon />
      <h2>{title}</h2>
      <p>{children}</p>
    </div>
  );
}

export function Problem({ error, retry }: { error: string | undefined; retry?: () => void }): VNode | null {
  if (!error) return null;
  return (
    <div class="callout" data-tone="bad" role="alert">
      <CircleAlert />
      <span>{error}</span>
      {retry && (
        <button type="button" class="button small" onClick={retry}>
          Try again
        </button>
      )}
    </div>
  );
}

export function Warning({ text }: { text: string }): VNode {
  return (
    <p class="callout" data-tone="attention">
      <TriangleAlert /> <span>{inert(text)}</span>
    </p>
  );
}

interface LoadedProps<Value> {
  resource: Resource<Value>;
  what: string;
  children(value: Value): ComponentChildren;
}

export function Loaded<Value>({ resource: { value, error, reload }, what, children }: LoadedProps<Value>): VNode {
  return (
    <>
      <Problem error={error} retry={reload} />
      {value === undefined ? !error && <Loading what={what} /> : children(value)}
    </>
  );
}
