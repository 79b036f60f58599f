export function shellQuoted(text: string): string {
  return `'${text.replaceAll("'", "'\\''")}'`;
}

/** A command that starts a session. `key` stands inside double quotes, so it may be a shell expansion. */
export function curlFor(origin: string, key: string, task: string): string {
  const body = { model: "coder", stream: true, messages: [{ role: "user", content: task }] };
  return [
    `  curl -N ${origin}/v1/chat/completions`,
    `-H "Authorization: Bearer ${key}" -H "Content-Type: application/json"`,
    `-d ${shellQuoted(JSON.stringify(body))}`,
  ].join(" \\\n    ");
}
