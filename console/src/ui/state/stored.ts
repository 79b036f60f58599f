import { batch, type Signal, signal } from "@preact/signals";

const PREFIX = "baton/";

interface Cell<Value> {
  value: Signal<Value>;
  /** The JSON of its initial value. */
  blank: string;
  reread(): void;
}

/** One for each name, so that all who show a value in this tab show the same. */
const cells = new Map<string, Cell<unknown>>();

/** A signal that survives a reload, and that all tabs share. While it has its initial value it takes no room. */
export function stored<Value>(name: string, initial: Value): Signal<Value> {
  const known = cells.get(name);
  // A name is only ever used for one type of value.
  if (known?.blank === JSON.stringify(initial)) return known.value as Signal<Value>;
  const cell = cellOf(name, initial);
  cells.set(name, cell);
  return cell.value;
}

function cellOf<Value>(name: string, initial: Value): Cell<Value> {
  const blank = JSON.stringify(initial);
  const value = signal(read(name, initial));
  // What was read is never written back, since another tab may have written again by then.
  let known = JSON.stringify(value.peek());
  value.subscribe((current) => {
    const json = JSON.stringify(current);
    if (json === known) return;
    known = json;
    try {
      if (json === blank) localStorage.removeItem(PREFIX + name);
      else localStorage.setItem(PREFIX + name, json);
    } catch {
      // Storage is full or forbidden. The value still lasts as long as the page.
    }
  });
  function reread(): void {
    const current = read(name, initial);
    known = JSON.stringify(current);
    value.value = current;
  }
  return { value, blank, reread };
}

function read<Value>(name: string, initial: Value): Value {
  try {
    return JSON.parse(localStorage.getItem(PREFIX + name) ?? "null") ?? initial;
  } catch {
    return initial;
  }
}

function rereadUnder(prefix: string): void {
  batch(() => {
    for (const [name, cell] of [...cells]) if (name.startsWith(prefix)) cell.reread();
  });
}

/** Follows what other tabs store. */
export function watchStorage(): void {
  addEventListener("storage", ({ key }) => {
    if (key === null) rereadUnder("");
    else if (key.startsWith(PREFIX)) cells.get(key.slice(PREFIX.length))?.reread();
  });
  // A page hears nothing while the browser keeps it for the Back button.
  addEventListener("pageshow", ({ persisted }) => persisted && rereadUnder(""));
}

/** Drops every stored value whose name begins with `prefix`. */
export function forget(prefix: string): void {
  try {
    for (const key of Object.keys(localStorage)) if (key.startsWith(PREFIX + prefix)) localStorage.removeItem(key);
  } catch {
    // Storage is forbidden, and so holds nothing.
  }
  rereadUnder(prefix);
}
