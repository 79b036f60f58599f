import { LRUCache } from "lru-cache";
import { type RateLimiterAbstract, RateLimiterMemory } from "rate-limiter-flexible";
import { type Bus, LocalBus } from "./bus.ts";

export const HOT_SECONDS = 24 * 3_600;
const LOCAL_CACHE_CHARS = 16 * 2 ** 20;

/** Text that is kept for a day at most, and may vanish at any time. */
export interface Cache {
  get(key: string): Promise<string | undefined>;
  set(key: string, text: string): void;
  delete(key: string): void;
}

/** What replicas share beside the database. None of it is the truth, so none of it ever throws. */
export interface Shared {
  bus<Message>(name: string): Bus<Message>;
  cache: Cache;
  rateLimiter(points: number, seconds: number): RateLimiterAbstract;
  /** False while Redis cannot be reached. */
  readonly connected: boolean;
  close(): void;
}

/** The same, for a server that shares with nobody. */
export function inProcess(): Shared {
  const cache = new LRUCache<string, string>({
    ttl: HOT_SECONDS * 1000,
    maxSize: LOCAL_CACHE_CHARS,
    sizeCalculation: (text) => text.length + 1,
  });
  return {
    bus: () => new LocalBus(),
    cache: {
      get: async (key) => cache.get(key),
      set: (key, text) => cache.set(key, text),
      delete: (key) => cache.delete(key),
    },
    rateLimiter: (points, duration) => new RateLimiterMemory({ points, duration }),
    connected: true,
    close: () => cache.clear(),
  };
}
