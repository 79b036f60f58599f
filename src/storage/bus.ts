/** Carries messages to whoever listens now. It may drop any of them: what matters is in the database as well. */
export interface Bus<Message> {
  publish(channel: string, message: Message): void;
  /** Returns the function that stops listening. */
  subscribe(channel: string, listener: (message: Message) => void): () => void;
}

/** A bus that reaches this process only. */
export class LocalBus<Message> implements Bus<Message> {
  readonly #listeners = new Map<string, Set<(message: Message) => void>>();

  publish(channel: string, message: Message): void {
    for (const listener of this.#listeners.get(channel) ?? []) listener(message);
  }

  subscribe(channel: string, listener: (message: Message) => void): () => void {
    const listeners = this.#listeners.get(channel) ?? new Set();
    this.#listeners.set(channel, listeners.add(listener));
    return () => {
      if (listeners.delete(listener) && listeners.size === 0) this.#listeners.delete(channel);
    };
  }

  channels(): string[] {
    return [...this.#listeners.keys()];
  }

  hasListeners(channel: string): boolean {
    return this.#listeners.has(channel);
  }
}
