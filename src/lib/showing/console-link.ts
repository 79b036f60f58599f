/** Where the console at `origin` shows a session. */
export function consoleLink(origin: string, sessionId: string, view: "chat" | "changes" = "chat"): string {
  return `${origin}/#/sessions/${encodeURI(sessionId)}/${view}`;
}
