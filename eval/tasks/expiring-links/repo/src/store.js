export class Store {
  #now;
  #links;

  constructor(now, links) {
    this.#now = now;
    this.#links = new Map(links.map((link) => [link.slug, link]));
  }

  add(slug, url) {
    const link = { slug, url, hits: 0, createdAt: this.#now() };
    this.#links.set(slug, link);
    return link;
  }

  find(slug) {
    return this.#links.get(slug);
  }

  all() {
    return [...this.#links.values()];
  }
}
