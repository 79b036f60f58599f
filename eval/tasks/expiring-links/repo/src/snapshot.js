export function dump(links) {
  return JSON.stringify(links.map(({ slug, url, hits, createdAt }) => [slug, url, hits, createdAt]));
}

export function load(text) {
  return JSON.parse(text).map(([slug, url, hits, createdAt]) => ({ slug, url, hits, createdAt }));
}
