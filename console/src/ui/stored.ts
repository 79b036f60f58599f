import { type Signal, signal } from "@preact/signals";
import { useMemo } from "preact/hooks";

const PREFIX = "baton/";

/** A signal that survives a reload. While it has its initial value it takes no room. */
export function stored<Value>(name: string, initial: Value): Signal<Value> {
  const blank = JSON.stringify(initial);
  const value = signal(read(name, initial));
  value.subscribe((current) => {
    const json = JSON.stringify(current);
    try {
      if (json === blank) localStorage.removeItem(PREFIX + name);
      else localStorage.setItem(PREFIX + name, json);
    } catch {
      // Storage is full or forbidden. The value still lasts as long as the page.
    }
  });
  return value;
}

function read<Value>(name: string, initial: Value): Value {
  try {
    return JSON.parse(localStorage.getItem(PREFIX + name) ?? "null") ?? initial;
  } catch {
    return initial;
  }
}

export function useStored<Value>(name: string, initial: Value): Signal<Value> {
  return useMemo(() => stored(name, initial), [name]);
}

/** Drops every stored value whose name begins with `prefix`. */
export function forget(prefix: string): void {
  try {
    for (const key of Object.keys(localStorage)) if (key.startsWith(PREFIX + prefix)) localStorage.removeItem(key);
  } catch {
    // Storage is forbidden, and so holds nothing.
  }
}
