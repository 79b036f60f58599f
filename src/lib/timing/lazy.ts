/** What `make` gives, made when it is first asked for, so that a start which does not need it does not pay for it. */
export function lazy<T>(make: () => T): () => T {
  let made: { value: T } | undefined;
  return () => {
    made ??= { value: make() };
    return made.value;
  };
}
