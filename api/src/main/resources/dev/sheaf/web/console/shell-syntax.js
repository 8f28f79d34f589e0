// Reads a request as people type it in mongosh: bare names, single quotes, comments, patterns and calls such as ISODate("…").

import { fromEntries, JsonError, Reader } from "./json.js";

const NAME = /[\p{L}\p{N}_$.]+/uy;
const SPACE = /(?:\s|\/\/.*|\/\*[^]*?\*\/)*/y;
const QUOTED = /'(?:[^'\\\n]|\\.)*'/y;
const PATTERN = /\/(?:[^/\\[\n]|\\.|\[(?:[^\]\\\n]|\\.)*\])+\/[a-z]*/y;
const CALL = /(?:new\s+)?[A-Z]\w*(?=\s*\()/y;

const tagged = (tag) => (value) => fromEntries([[tag, String(value)]]);

/** A time without a zone is in UTC, as in mongosh. */
function date(when = Date.now()) {
  if (typeof when !== "string") return fromEntries([["$date", tagged("$numberLong")(when)]]);
  const timed = when.includes("T") ? when : `${when}T00:00:00`;
  return tagged("$date")(/(Z|[+-]\d\d:?\d\d)$/.test(timed) ? timed : `${timed}Z`);
}

const CALLS = new Map([
  ["ISODate", date],
  ["Date", date],
  ["ObjectId", tagged("$oid")],
  ["UUID", tagged("$uuid")],
  ["NumberInt", tagged("$numberInt")],
  ["NumberLong", tagged("$numberLong")],
  ["Long", tagged("$numberLong")],
  ["NumberDecimal", tagged("$numberDecimal")],
  ["Decimal128", tagged("$numberDecimal")],
]);

class ShellReader extends Reader {
  space = SPACE;
  takesTrailingComma = true;

  value(depth) {
    const first = this.peek();
    if (first === "'") return this.string();
    if (first === "/") return this.pattern();
    const start = this.at;
    const name = this.take(CALL)?.replace(/^new\s+/, "");
    if (!name) return super.value(depth);
    this.peek();
    const given = this.items(")", () => this.value(depth + 1));
    if (!CALLS.has(name)) throw new JsonError(`${name} is not one of ${[...CALLS.keys()].join(", ")}`, this.text, start);
    if (given.length > 1) throw new JsonError(`${name} takes one argument`, this.text, start);
    return CALLS.get(name)(...given);
  }

  name() {
    return ['"', "'"].includes(this.peek()) ? this.string() : (this.take(NAME) ?? this.expected("a field's name"));
  }

  string() {
    if (this.peek() !== "'") return super.string();
    const start = this.at;
    const inner = this.take(QUOTED)?.slice(1, -1).replace(/\\.|"/g, (part) => ({ "\\'": "'", '"': '\\"' })[part] ?? part);
    return this.unquoted(inner === undefined ? "" : `"${inner}"`, start);
  }

  pattern() {
    const literal = this.take(PATTERN) ?? this.expected("a pattern between two slashes");
    const end = literal.lastIndexOf("/");
    const parts = fromEntries([["pattern", literal.slice(1, end)], ["options", literal.slice(end + 1)]]);
    return fromEntries([["$regularExpression", parts]]);
  }
}

export const parseTyped = (text) => new ShellReader(text).whole();
