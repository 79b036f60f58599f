import { useSignal } from "@preact/signals";
import { useEffect, useMemo, useRef } from "preact/hooks";
import { paced } from "./pacing.ts";

const RELOAD_GAP_MS = 400;

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

export interface Action {
  busy: boolean;
  error: string | undefined;
  /** Ignored while an earlier run is under way, so that a double click acts once. */
  run(work: () => Promise<unknown>): void;
}

/** Its error is dropped when `circumstance` changes. */
export function useAction(circumstance?: unknown): Action {
  const busy = useSignal(false);
  const error = useSignal<string>();
  useEffect(() => {
    error.value = undefined;
  }, [circumstance]);
  async function run(work: () => Promise<unknown>): Promise<void> {
    if (busy.peek()) return;
    busy.value = true;
    error.value = undefined;
    try {
      await work();
    } catch (failure) {
      error.value = messageOf(failure);
    } finally {
      busy.value = false;
    }
  }
  return { busy: busy.value, error: error.value, run };
}

export interface Resource<Value> {
  value?: Value;
  error?: string;
  reload(): void;
}

/** Loads a value, and again whenever `revision` changes. The last one stays meanwhile, and after a failure. */
export function useResource<Value>(load: () => Promise<Value>, revision?: unknown): Resource<Value> {
  const state = useSignal<Omit<Resource<Value>, "reload">>({});
  const latest = useRef(load);
  latest.current = load;
  const reload = useMemo(
    () =>
      paced(RELOAD_GAP_MS, async () => {
        state.value = await latest.current().then(
          (value) => ({ value }),
          (error: unknown) => ({ value: state.peek().value, error: messageOf(error) }),
        );
      }),
    [],
  );
  useEffect(reload, [revision]);
  return { ...state.value, reload };
}
