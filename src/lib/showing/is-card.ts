/** Whether a session's `model` is a Process Card: one that was sent with the request, or one from the library. */
export function isCard(model: string): boolean {
  return model === "card" || model.startsWith("card/");
}
