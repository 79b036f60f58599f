const MAX_DEPTH = 100;
const MAX_VALUES = 250_000;
/** An object with more is slow to build and to copy, as a list of that length is not. */
const MAX_FIELDS = 25_000;
/** A value takes at most a comma, a name and two brackets. Only broken JSON has more. */
const MAX_MARKS = 4 * MAX_VALUES + 4;

const MARK = /["[\]{},]/g;
/** The bound keeps the expression's own stack small. */
const IN_STRING = /[^"\\]*(?:\\.[^"\\]*){0,1000}/sy;

/** Sizes JSON up before it is parsed, as its text arrives. Parsed, `{},` takes twenty times its length in memory. */
export class JsonGauge {
  values = 0;
  /** Why it is too much to parse, in words that follow its name. The gauge reads no further. */
  excess: string | undefined;
  /** The fields so far of each object that is open. A list has NaN. */
  readonly #open: number[] = [];
  #marks = 0;
  #inString = false;
  #escaped = false;

  /** Whether every string and bracket so far has been closed. */
  get isBalanced(): boolean {
    return this.#open.length === 0 && !this.#inString;
  }

  add(text: string): this {
    for (let at = 0; at < text.length && !this.excess; )
      at = this.#inString ? this.#skipString(text, at) : this.#takeMark(text, at);
    return this;
  }

  #skipString(text: string, from: number): number {
    IN_STRING.lastIndex = this.#escaped ? from + 1 : from;
    IN_STRING.test(text);
    const end = IN_STRING.lastIndex;
    this.#inString = text[end] !== '"';
    this.#escaped = this.#inString && end === text.length - 1;
    return this.#inString && !this.#escaped ? end : end + 1;
  }

  #takeMark(text: string, from: number): number {
    MARK.lastIndex = from;
    if (!MARK.test(text)) return text.length;
    const [mark, open] = [text[MARK.lastIndex - 1], this.#open];
    if (mark === '"') this.#inString = true;
    else if (mark === "]" || mark === "}") open.pop();
    else {
      this.values += 1;
      open.push(mark === "," ? (open.pop() ?? Number.NaN) + 1 : mark === "{" ? 1 : Number.NaN);
    }
    if (open.length > MAX_DEPTH) this.excess = `is nested more than ${MAX_DEPTH} deep`;
    if ((open.at(-1) ?? 0) > MAX_FIELDS) this.excess = `has an object of more than ${MAX_FIELDS} fields`;
    if (this.values > MAX_VALUES || ++this.#marks > MAX_MARKS) this.excess = `holds more than ${MAX_VALUES} values`;
    return MARK.lastIndex;
  }
}

export function excessOf(json: string): string | undefined {
  return new JsonGauge().add(json).excess;
}
