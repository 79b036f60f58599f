import type { Signal } from "@preact/signals";
import { useEffect } from "preact/hooks";
import { apiKey } from "../../api/http.ts";
import { forget, stored } from "./stored.ts";

const ID_BYTES = 12;

/** Ends in a short hash of the API key, so that nobody is shown what was written under another. */
export function draftName(name: string): string {
  const hash = [...apiKey.peek()].reduce((sum, letter) => Math.imul(sum ^ letter.charCodeAt(0), 16_777_619), 1);
  return `draft/${name}@${(hash >>> 0).toString(36)}`;
}

/** Something that the user has written or chosen, and has not sent. */
export function draft<Value>(name: string, initial: Value): Signal<Value> {
  return stored(draftName(name), initial);
}

export function forgetDrafts(prefix = ""): void {
  forget(`draft/${prefix}`);
}

export function randomId(): string {
  const bytes = crypto.getRandomValues(new Uint8Array(ID_BYTES));
  return [...bytes].map((byte) => byte.toString(16).padStart(2, "0")).join("");
}

/**
 * Sends a draft under a key that stays the same until it has arrived or its `content` changes. The server knows a
 * repeat by that key, so sending again after a lost reply is safe.
 */
export function useSending(name: string, content: unknown): <T>(send: (key: string) => Promise<T>) => Promise<T> {
  const last = draft<{ key: string; json: string } | null>(`${name}/sending`, null);
  const json = JSON.stringify(content);
  // The same words, once they are deleted and written again, are another message.
  useEffect(() => {
    if (last.peek()?.json !== json) last.value = null;
  }, [last, json]);
  return async (send) => {
    const earlier = last.peek();
    const key = earlier?.json === json ? earlier.key : randomId();
    last.value = { key, json };
    const result = await send(key);
    last.value = null;
    return result;
  };
}
