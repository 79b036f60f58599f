/** Like `Promise.all`, except that a failure waits for the others: nothing may still write once a step has thrown. */
export async function allOf<T>(work: Promise<T>[]): Promise<T[]> {
  await Promise.allSettled(work);
  return Promise.all(work);
}
