import sniffEncoding from "html-encoding-sniffer";
import { Agent, fetch, ProxyAgent, type Response } from "undici";
import { decode } from "whatwg-encoding";
import { messageOf } from "../../lib/failure.ts";
import { VERSION } from "../../lib/runtime/package.ts";
import { destinationOf } from "./hosts.ts";
import { textOfHtml } from "./html.ts";
import { Blocked, routeTo } from "./route.ts";

const TIMEOUT_SECONDS = 30;
const MAX_REDIRECTS = 5;
const MAX_BYTES = 2_000_000;
const TEXT_TYPE = /^$|^text\/|json|xml|javascript|yaml|toml/i;

/** A page as text. Every redirect must lead to an allowed host too. */
export async function fetchPage(
  address: string,
  hosts: readonly string[],
  open: boolean,
  stop?: AbortSignal,
): Promise<{ ok: boolean; output: string }> {
  const signal = AbortSignal.any([AbortSignal.timeout(TIMEOUT_SECONDS * 1000), ...(stop ? [stop] : [])]);
  let url = URL.parse(address);
  try {
    for (let redirects = 0; redirects <= MAX_REDIRECTS; redirects++) {
      if (!url || !/^https?:$/.test(url.protocol))
        return { ok: false, output: "Only http and https URLs can be fetched." };
      const { proxy, lookup } = await routeTo(...destinationOf(url), hosts, open);
      const dispatcher = proxy ? new ProxyAgent(proxy) : new Agent({ connect: { lookup } });
      try {
        const headers = { "user-agent": `baton/${VERSION}`, accept: "text/markdown, text/html, */*;q=0.5" };
        const response: Response = await fetch(url, { dispatcher, headers, signal, redirect: "manual" });
        const location = response.status >= 300 && response.status < 400 && response.headers.get("location");
        if (!location) return await textOf(response, signal);
        url = URL.parse(location, url.href);
      } finally {
        await dispatcher.destroy();
      }
    }
    return { ok: false, output: `${address} redirects more than ${MAX_REDIRECTS} times.` };
  } catch (error) {
    stop?.throwIfAborted();
    const redirected = url?.href === URL.parse(address)?.href ? "" : `${address} redirects to ${url}. `;
    if (error instanceof Blocked)
      return {
        ok: false,
        output: `${redirected}${error.message} To ask the user for it, call again with network: ["${error.needs}"].`,
      };
    const cause = signal.aborted
      ? `it took over ${TIMEOUT_SECONDS} s`
      : messageOf((error instanceof Error && error.cause) || error);
    return { ok: false, output: `${redirected}${url} could not be fetched: ${cause}.` };
  }
}

async function textOf(
  { ok, status, headers, body }: Response,
  signal: AbortSignal,
): Promise<{ ok: boolean; output: string }> {
  const type = headers.get("content-type") ?? "";
  if (!TEXT_TYPE.test(type)) return { ok: false, output: `It is no text but ${type}. Download it with bash.` };
  const chunks: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of body ?? []) {
    chunks.push(chunk);
    size += chunk.length;
    if (size > MAX_BYTES) break;
  }
  const bytes = Buffer.concat(chunks);
  const label = /charset="?([\w-]+)/i.exec(type)?.[1];
  const encoding = sniffEncoding(bytes, { transportLayerEncodingLabel: label, defaultEncoding: "UTF-8" });
  // Node 20's TextDecoder takes windows-1252 for Latin-1, which has no curly quotes and no euro sign.
  const source = decode(bytes, encoding).replaceAll("\0", "");
  const text = /html/i.test(type) ? await textOfHtml(source, signal) : source;
  const cut = size > MAX_BYTES ? `\n[The page is cut off after ${MAX_BYTES} bytes.]` : "";
  return { ok, output: `${ok ? "" : `HTTP status ${status}.\n`}${text}${cut}` };
}
