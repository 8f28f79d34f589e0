// Reads values as people type them in mongosh: bare names, single quotes, comments, patterns and calls such as ISODate("…").

import { fromEntries, isObject, JsonError, Reader } from "./json.js";

const NAME = /[\p{L}\p{M}\p{N}_$.]+/uy;
const SPACE = /(?:\s+|\/\/.*|\/\*[^]*?\*\/)*/y;
const QUOTED = /'(?:[^'\\\n]|\\.)*'/y;
const PATTERN = /\/(?:[^/\\[\n]|\\.|\[(?:[^\]\\\n]|\\.)*\])+\/[a-z]*/y;
const CALL = /(?:new\s+)?[A-Z]\w*(?=\s*\()/y;
const NOT_IN_JSON = /-?Infinity\b|NaN\b|-?\.\d+/y;
const COMPUTATION = /[-+*/%]|\.[a-z]|Date\.now|Math\.|function\b/y;
const ISO_DATE = /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d(?::\d\d(?:\.\d+)?)?))?\s*(Z|[+-]\d\d(?::?\d\d)?)?$/;

const tagged = (tag, value) => fromEntries([[tag, value]]);

const fromText = (tag) => (...given) => (given.length === 1 && !isObject(given[0]) ? tagged(tag, String(given[0])) : undefined);

function regex(pattern, options = "") {
  return typeof pattern === "string" ? tagged("$regularExpression", fromEntries([["pattern", pattern], ["options", options]])) : undefined;
}

/** JavaScript would take 30 February for 2 March, and "01/02/2025" the American way. */
function isDateText(text) {
  const [, day] = ISO_DATE.exec(text) ?? [];
  return day ? new Date(day).toJSON()?.startsWith(day) : /[a-z]{3}.*\d{4}/i.test(text);
}

/** As in mongosh, a time without a zone is local, but a day alone is in UTC. */
function date(...given) {
  const parts = given.map((part) => (typeof part === "string" ? part : Number(part?.$numberLong ?? (isObject(part) ? NaN : part))));
  if (typeof parts[0] === "string" && !isDateText(parts[0])) return undefined;
  const when = new Date(...parts);
  if (Number.isNaN(when.getTime())) return undefined;
  return tagged("$date", /^\d/.test(when.toJSON()) ? when.toJSON() : tagged("$numberLong", String(when.getTime())));
}

/** As in mongosh, a time without a zone is in UTC. */
function isoDate(...given) {
  const [, day, time = "00:00", zone = "Z"] = (typeof given[0] === "string" && ISO_DATE.exec(given[0])) || [];
  if (day) return date(`${day}T${time}${zone.length === 3 ? `${zone}:00` : zone}`);
  return typeof given[0] === "string" ? undefined : date(...given);
}

/** Each has an example, and a function that gives undefined for arguments that it cannot read. */
export const LITERALS = new Map([
  ["ISODate", ['"2025-06-01T09:30:00Z"', isoDate]],
  ["Date", ['"2025-06-01T09:30:00Z"', date]],
  ["ObjectId", ['"665ae7a0f1d2c3b4a5968778"', fromText("$oid")]],
  ["UUID", ['"0e3b9063-8abd-4eb3-9f9f-f4c59fd30a60"', fromText("$uuid")]],
  ["NumberInt", ["7", fromText("$numberInt")]],
  ["Int32", ["7", fromText("$numberInt")]],
  ["NumberLong", ['"7"', fromText("$numberLong")]],
  ["Long", ['"7"', fromText("$numberLong")]],
  ["Double", ["7", fromText("$numberDouble")]],
  ["NumberDecimal", ['"19.99"', fromText("$numberDecimal")]],
  ["Decimal128", ['"19.99"', fromText("$numberDecimal")]],
  ["RegExp", ['"^abc", "i"', regex]],
  ["MinKey", ["", () => tagged("$minKey", 1)]],
  ["MaxKey", ["", () => tagged("$maxKey", 1)]],
]);

/**
 * A node is a value with its place in the text: {value, from, to}. An array's node also has `items`, and an object's has
 * `members`, each a pair of nodes for the name and the value. A node that was not typed has no place.
 */
export const objectNode = (members) => ({ members, value: fromEntries(members.map(([name, node]) => [name.value, node.value])) });

export const arrayNode = (items) => ({ items, value: items.map((item) => item.value) });

export const memberOf = (node, wanted) => node?.members?.find(([name]) => name.value === wanted)?.[1];

export class ShellReader extends Reader {
  space = SPACE;
  takesTrailingComma = true;

  node(depth = 0) {
    this.checkDepth(depth);
    const first = this.peek();
    const from = this.at;
    let node;
    if (first === "{") node = objectNode(this.members(() => this.nameNode(), () => this.node(depth + 1), (name) => name.value));
    else if (first === "[") node = arrayNode(this.items("]", () => this.node(depth + 1)));
    else node = { value: this.#literal(depth) };
    return { ...node, from, to: this.at };
  }

  value(depth) {
    return this.node(depth).value;
  }

  nameNode() {
    const isQuoted = ['"', "'"].includes(this.peek());
    const from = this.at;
    const value = isQuoted ? this.string() : (this.take(NAME) ?? this.expected("a field's name"));
    return { value, from, to: this.at };
  }

  string() {
    if (this.peek() !== "'") return super.string();
    const start = this.at;
    const inner = this.take(QUOTED)?.slice(1, -1).replace(/\\.|"/g, (part) => ({ "\\'": "'", '"': '\\"' })[part] ?? part);
    return this.unquoted(inner === undefined ? "" : `"${inner}"`, start);
  }

  expected(what) {
    const at = this.at;
    if (this.take(COMPUTATION)) this.fail(`expected ${what}. The console runs no JavaScript, so write the value itself`, at);
    super.expected(what);
  }

  fail(problem, at) {
    throw new JsonError(problem, this.text, at);
  }

  #literal(depth) {
    const start = this.at;
    if (this.peek() === "'") return this.string();
    if (this.peek() === "/") return this.#pattern();
    const number = this.take(NOT_IN_JSON);
    if (number) return number.includes(".") ? Number(number) : tagged("$numberDouble", number);
    const name = this.take(CALL)?.replace(/^new\s+/, "");
    if (!name) return super.value(depth);
    if (!LITERALS.has(name)) this.fail(`${name} is not one of ${[...LITERALS.keys()].join(", ")}`, start);
    this.peek();
    const [example, read] = LITERALS.get(name);
    return read(...this.items(")", () => this.value(depth + 1))) ?? this.fail(`this is not a valid ${name}. Write it as ${name}(${example})`, start);
  }

  #pattern() {
    const start = this.at;
    const literal = this.take(PATTERN) ?? this.fail("this pattern or comment lacks its closing slash", start);
    const end = literal.lastIndexOf("/");
    return regex(literal.slice(1, end), literal.slice(end + 1));
  }
}

export const parseTyped = (text) => new ShellReader(text).whole();
