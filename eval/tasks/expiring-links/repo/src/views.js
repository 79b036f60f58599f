export function linkView({ slug, url, hits, createdAt }) {
  return { slug, url, hits, created_at: new Date(createdAt).toISOString() };
}

export function statsView(links) {
  return { links: links.length, hits: links.reduce((sum, link) => sum + link.hits, 0) };
}
