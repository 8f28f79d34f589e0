// JSON that loses nothing. JSON.parse would round a 64-bit integer, turn 7.0 into 7, and move
// fields with names like "2024" to the front, which changes the meaning of a sort.

const ORDER = Symbol("the names of an object's fields, as written");
const MAX_DEPTH = 200;
const NUMBER = /-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][+-]?\d+)?/y;
const WORD = /true|false|null/y;
const SPACE = /\s*/y;
const LINE_WIDTH = 80;

/** A number that a JavaScript number would not give back as it was written. */
class Exact {
  constructor(text) {
    this.text = text;
  }
  valueOf() {
    return Number(this.text);
  }
  toString() {
    return this.text;
  }
}

export class JsonError extends Error {
  constructor(problem, text, at) {
    const lines = text.slice(0, at).split("\n");
    super(`Line ${lines.length}, column ${lines.at(-1).length + 1}: ${problem}.`);
    this.at = at;
  }
}

export const isObject = (value) =>
  value !== null && typeof value === "object" && !Array.isArray(value) && !(value instanceof Exact);

const isNumber = (value) => typeof value === "number" || value instanceof Exact;

export const entries = (object) => (object[ORDER] ?? Object.keys(object)).map((name) => [name, object[name]]);

/** Of two fields with one name, the later one's value stands in the earlier one's place. */
export function fromEntries(fields) {
  const object = Object.create(null);
  for (const [name, value] of fields) object[name] = value;
  object[ORDER] = [...new Set(fields.map(([name]) => name))];
  return object;
}

export class Reader {
  at = 0;
  space = SPACE;
  takesTrailingComma = false;

  constructor(text) {
    this.text = text;
  }

  whole() {
    const value = this.value(0);
    if (this.peek() !== undefined) this.expected("nothing more");
    return value;
  }

  value(depth) {
    this.checkDepth(depth);
    const first = this.peek();
    if (first === "{") return fromEntries(this.members(() => this.name(), () => this.value(depth + 1)));
    if (first === "[") return this.items("]", () => this.value(depth + 1));
    if (first === '"') return this.string();
    const number = this.take(NUMBER);
    if (number) return String(Number(number)) === number ? Number(number) : new Exact(number);
    return JSON.parse(this.take(WORD) ?? this.expected("a value (text goes in straight quotes)"));
  }

  checkDepth(depth) {
    if (depth > MAX_DEPTH) throw new JsonError("this nests too deep", this.text, this.at);
  }

  /** An object's fields, as pairs of what the two functions read. */
  members(readName, readValue, textOf = (name) => name) {
    const names = new Set();
    return this.items("}", () => {
      this.peek();
      const start = this.at;
      const name = readName();
      if (names.has(textOf(name))) throw new JsonError(`the field ${JSON.stringify(textOf(name))} appears twice`, this.text, start);
      names.add(textOf(name));
      if (!this.skip(":")) this.expected("':'");
      return [name, readValue()];
    });
  }

  name() {
    return this.peek() === '"' ? this.string() : this.expected("a field's name in straight double quotes");
  }

  items(end, item) {
    const items = [];
    this.at++;
    if (this.skip(end)) return items;
    do items.push(item());
    while (this.skip(",") && !(this.takesTrailingComma && this.peek() === end));
    if (!this.skip(end)) this.expected(`',' or '${end}'`);
    return items;
  }

  string() {
    const start = this.at++;
    while (this.at < this.text.length && this.text[this.at] !== '"') this.at += this.text[this.at] === "\\" ? 2 : 1;
    return this.unquoted(this.text.slice(start, ++this.at), start);
  }

  unquoted(literal, start) {
    try {
      return JSON.parse(literal);
    } catch {
      throw new JsonError("this text lacks its closing quote, or has a lone backslash or a tab", this.text, start);
    }
  }

  peek() {
    this.take(this.space);
    return this.text[this.at];
  }

  skip(mark) {
    if (this.peek() !== mark) return false;
    this.at++;
    return true;
  }

  take(pattern) {
    pattern.lastIndex = this.at;
    const found = pattern.exec(this.text)?.[0];
    this.at += found?.length ?? 0;
    return found;
  }

  expected(what) {
    const [next] = this.text.slice(this.at, this.at + 2);
    throw new JsonError(`expected ${what}, but found ${next ?? "the end"}`, this.text, this.at);
  }
}

export const parse = (text) => new Reader(text).whole();

/** On one line. */
export const stringify = (value) => oneLine(value, " ");

/** Without spaces. */
export const compact = (value) => oneLine(value, "");

function oneLine(value, gap) {
  const write = (part) => oneLine(part, gap);
  if (Array.isArray(value)) return `[${value.map(write).join(`,${gap}`)}]`;
  if (isObject(value)) return `{${entries(value).map((field) => member(field, write, gap)).join(`,${gap}`)}}`;
  return value instanceof Exact ? value.text : JSON.stringify(value);
}

/** Indented, but for what fits on one line. */
export function pretty(value, indent = "") {
  const line = stringify(value);
  const isList = Array.isArray(value);
  if (!(isList || isObject(value)) || indent.length + line.length <= LINE_WIDTH) return line;
  const inner = `${indent}  `;
  const write = (part) => pretty(part, inner);
  const parts = isList ? value.map(write) : entries(value).map((field) => member(field, write));
  return `${line[0]}\n${inner}${parts.join(`,\n${inner}`)}\n${indent}${line.at(-1)}`;
}

const member = ([name, value], write, gap = " ") => `${JSON.stringify(name)}:${gap}${write(value)}`;

const TAGS = new Map([
  ["$date", "date"], ["$oid", "objectId"], ["$uuid", "binData"], ["$binary", "binData"], ["$timestamp", "timestamp"],
  ["$numberInt", "number"], ["$numberLong", "number"], ["$numberDouble", "number"], ["$numberDecimal", "number"],
  ["$regularExpression", "regex"], ["$minKey", "minKey"], ["$maxKey", "maxKey"], ["$code", "javascript"],
]);

/** The type of a value of Extended JSON, by the names that $type uses. All numbers are "number". */
export function typeOf(value) {
  if (value === null) return "null";
  if (Array.isArray(value)) return "array";
  if (isNumber(value)) return "number";
  if (isObject(value)) return TAGS.get((value[ORDER] ?? Object.keys(value))[0]) ?? "object";
  return typeof value === "boolean" ? "bool" : "string";
}
