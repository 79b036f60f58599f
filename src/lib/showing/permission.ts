/** What answering a permission request with `remember` would allow from then on. Empty if nothing. */
export function rememberedBy({ scope, hosts = [] }: { scope?: string; hosts?: string[] }): string {
  return [...(scope ? [scope] : []), ...hosts].join(", ");
}
