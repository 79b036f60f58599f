import { Failure, messageOf } from "../../src/lib/failure.ts";
import { parseWellFormed } from "../../src/lib/json.ts";
import { JsonGauge } from "../../src/lib/reading/json-gauge.ts";
import { decode } from "../../src/lib/text.ts";

export const MAX_BODY_BYTES = 16 * 2 ** 20;
/** About two million tokens, which is twice the window of the largest models in common use. */
const MAX_TEXT_CHARS = 8_000_000;
/** From this size, other requests get a turn between the stages of reading a body. */
export const LARGE_BODY_BYTES = 64 * 1024;
const BYTES_PER_VALUE = 64;

interface Terms {
  /** Is told about how much memory the body would take, and may refuse it before it is parsed. */
  admit?(weight: number): void;
  /** Lets other work run. */
  breathe?(): Promise<void>;
}

/** Reads a JSON body. An empty one is an empty object, for routes whose fields are all optional. */
export async function parseBody(bytes: Buffer, { admit, breathe }: Terms = {}): Promise<unknown> {
  const isLarge = bytes.length > LARGE_BODY_BYTES;
  await breathe?.();
  const text = decode(bytes) || "{}";
  if (isLarge) await breathe?.();
  const { excess, values } = new JsonGauge().add(text);
  if (excess) throw new Failure("invalid_request", `The body ${excess}. Put large data in the repository instead.`);
  admit?.(bytes.length + values * BYTES_PER_VALUE);
  if (isLarge) await breathe?.();
  let body: unknown;
  try {
    body = parseWellFormed(text);
  } catch (error) {
    throw new Failure("invalid_request", `The body is not valid JSON: ${messageOf(error)}`);
  }
  if (text.length > MAX_TEXT_CHARS && textIn(body) > MAX_TEXT_CHARS) {
    throw new Failure(
      "body_too_large",
      `The body has more than ${MAX_TEXT_CHARS} characters of text, which no model can read. Put large files in the repository instead.`,
    );
  }
  if (isLarge) await breathe?.();
  return body;
}

/** The length of all strings but images. */
function textIn(value: unknown, name = ""): number {
  if (typeof value === "string") return name.endsWith("url") && value.startsWith("data:") ? 0 : value.length;
  if (typeof value !== "object" || value === null) return 0;
  if (Array.isArray(value)) return value.reduce((sum: number, item) => sum + textIn(item), 0);
  return Object.entries(value).reduce((sum, [key, field]) => sum + key.length + textIn(field, key), 0);
}
