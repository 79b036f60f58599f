/** Waits for shared work, and gives up without ending it: after `seconds`, or with the reason of an aborted signal. */
export function waitFor<T>(
  work: Promise<T>,
  { seconds, signal }: { seconds?: number; signal?: AbortSignal },
): Promise<T> {
  let stopWatching: () => void;
  return new Promise<T>((resolve, reject) => {
    const abort = (): void => reject(signal?.reason);
    const expire = (): void => reject(new Error(`it did not answer within ${seconds} s`));
    const timer = seconds === undefined ? undefined : setTimeout(expire, seconds * 1000);
    signal?.addEventListener("abort", abort);
    stopWatching = () => {
      clearTimeout(timer);
      signal?.removeEventListener("abort", abort);
    };
    if (signal?.aborted) abort();
    work.then(resolve, reject);
  }).finally(() => stopWatching());
}
