import { route } from "./routes.js";
import { dump, load } from "./snapshot.js";
import { Store } from "./store.js";

export function createApp({ now = Date.now, saved } = {}) {
  const store = new Store(now, saved ? load(saved) : []);
  return {
    handle: (method, path, body = {}) => route(store, method, path, body),
    save: () => dump(store.all()),
  };
}
