import { type Dispatcher, EnvHttpProxyAgent, request } from "undici";
import { Fault } from "../faults/fault.ts";
import type { GatewaySettings, ProviderSettings } from "../types.ts";

const MAX_REDIRECTS = 5;
const REDIRECTS = [301, 302, 307, 308];
const LOOPBACK = /^(localhost|127\.[\d.]+|\[::1\])$/;
/** All that a redirect takes to another host. The rest may hold a key. */
const PUBLIC_HEADER = /^(accept|content-type|user-agent|anthropic-version|traceparent|x-baton-.*)$/;
/** Nothing here decompresses an answer, and a request that names no encoding accepts them all. */
const UNCOMPRESSED = ["accept-encoding", "identity"];
const COMPRESSED = /\b(gzip|deflate|br|zstd)\b/i;

/** A response whose body is yet to be read. */
export interface Answer {
  status: number;
  headers: Dispatcher.ResponseData["headers"];
  body: AsyncIterable<Uint8Array>;
  isCompressed: boolean;
}

/**
 * HTTP to one provider, for its SDK. Node's own `fetch` ignores proxies, gives up after five minutes of silence whatever
 * the configured timers allow, copies a long prompt several times, and hands over a backlog of tokens one at a time.
 */
export class Transport {
  readonly #provider: ProviderSettings;
  readonly #proxy: GatewaySettings["proxy"];
  #dispatcher: Dispatcher | undefined;

  constructor(provider: ProviderSettings, proxy: GatewaySettings["proxy"]) {
    this.#provider = provider;
    this.#proxy = proxy;
  }

  /** What else to check when a connection fails. */
  get advice(): string {
    const variable = this.#provider.baseUrl.startsWith("https") && this.#proxy?.https ? "HTTPS_PROXY" : "HTTP_PROXY";
    const isSet = variable === "HTTPS_PROXY" || this.#proxy?.http;
    return isSet ? ` Check the proxy and its password in ${variable} too, or add the host to NO_PROXY.` : "";
  }

  async send(address: string | URL | Request, init: RequestInit, onRedirect: (to: URL) => void): Promise<Answer> {
    this.#dispatcher ??= this.#connect();
    const options = { method: init.method, body: String(init.body), signal: init.signal, dispatcher: this.#dispatcher };
    let url = new URL(String(address));
    let sent = [...new Headers(init.headers)];
    for (let redirects = 0; ; redirects++) {
      const {
        statusCode: status,
        headers,
        body,
      } = await request(url, { ...options, headers: [...sent, UNCOMPRESSED].flat() });
      if (!REDIRECTS.includes(status) || !headers.location || redirects === MAX_REDIRECTS)
        return { status, headers, body, isCompressed: COMPRESSED.test(String(headers["content-encoding"])) };
      await body.dump();
      const next = new URL(String(headers.location), url);
      if (next.origin !== url.origin) sent = sent.filter(([name]) => PUBLIC_HEADER.test(name));
      onRedirect(next);
      url = next;
    }
  }

  #connect(): Dispatcher {
    const { http = "", https = "", except = "" } = this.#proxy ?? {};
    const { protocol, hostname } = new URL(this.#provider.baseUrl);
    // A proxy's loopback is not this machine's, where a local model is.
    const direct = protocol === "http:" && LOOPBACK.test(hostname);
    return new EnvHttpProxyAgent({
      httpProxy: direct ? "" : proxyUrl(http, "HTTP_PROXY"),
      httpsProxy: direct ? "" : proxyUrl(https, "HTTPS_PROXY"),
      noProxy: except,
      // Proxies commonly allow tunnels to port 443 alone.
      proxyTunnel: false,
      headersTimeout: 0,
      bodyTimeout: 0,
    });
  }
}

/** As with curl, the scheme may be left out. The value may hold a password, so an error does not quote it. */
function proxyUrl(value: string, variable: string): string {
  const url = !value || value.includes("://") ? value : `http://${value}`;
  if (!url || URL.canParse(url)) return url;
  throw new Fault("upstream_error", `cannot be reached, because ${variable} is no URL. Set it to http://host:port.`);
}
