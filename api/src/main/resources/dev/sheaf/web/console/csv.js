// Writes documents as `sheaf export --format csv --bom` does, so that a spreadsheet takes text as text and `sheaf import` reads
// the file back. QueryResultsTest compares the two.

import { unwrapped } from "./format.js";
import { compact, entries, typeOf } from "./json.js";

/** A spreadsheet's limit. */
const MAX_COLUMNS = 16_384;

/** Text that would be a formula, a null or a missing value gets an apostrophe, and so does text that looks as if it had got one. */
const NEEDS_GUARD = /^(?:'*(?:|null|[\t\r\n].*|[\s\p{Z}]*[-=+@＝＋－＠].*)|'+\d+)$/su;
const NEEDS_QUOTES = /[",;|\t\r\n]|^[\s\p{Z}\u200b]|[\s\p{Z}\u200b]$/u;
const NAME = /^[\p{L}\p{M}\p{N}_$@-]+$/u;
const NO_VALUE = /^(|null|na|n\/a|#n\/a|nan|none|\\n|[-–—])$/i;
const WORDS_IN_VALUES = /(?<!\p{L})((jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*|[ap]m|utc|gmt|[etz])(?!\p{L})/giu;

/** Gives the file's parts. The byte order mark makes Excel read it as UTF-8. */
export function csvOf(documents) {
  const root = new Field([]);
  const rows = documents.map((document) => root.add(document, new Map()));
  const columns = root.columns();
  if (columns.length > MAX_COLUMNS) throw new Error(`The result has more than ${MAX_COLUMNS} different fields. Choose some with a projection.`);
  const line = (cells) => `${cells.map((cell) => (NEEDS_QUOTES.test(cell) ? `"${cell.replaceAll('"', '""')}"` : cell)).join(",")}\n`;
  return [
    "\ufeff",
    line(columns.map((column) => column.heading())),
    ...rows.map((row) => line(columns.map((column) => (row.has(column) ? column.cell(row.get(column)) : "")))),
  ];
}

/** A field of any of the documents. It has a column if it has ever held anything but an object. */
class Field {
  #inOrder = [];
  #byName = new Map();
  #isColumn = false;
  #types = new Set();
  #hasPlainText = false;
  #hasValueLikeText = false;

  constructor(path) {
    this.path = path;
  }

  /** Puts the object's values into the row, by column. A new field goes before the next known one that the object has. */
  add(object, row) {
    const unplaced = [];
    for (const [name, value] of entries(object)) {
      let field = this.#byName.get(name);
      if (field) {
        if (unplaced.length > 0) this.#inOrder.splice(this.#inOrder.indexOf(field), 0, ...unplaced.splice(0));
      } else {
        field = new Field([...this.path, name]);
        this.#byName.set(name, field);
        unplaced.push(field);
      }
      // An _id stays whole, because the order of its fields matters.
      const spreads = typeOf(value) === "object" && entries(value).length > 0 && !(this.path.length === 0 && name === "_id");
      if (spreads) field.add(value, row);
      else row.set(field, field.#hold(value));
    }
    this.#inOrder.push(...unplaced);
    return row;
  }

  #hold(value) {
    this.#isColumn = true;
    if (value !== null) this.#types.add(cellType(value));
    if (typeof value === "string" && !NO_VALUE.test(value.trim())) {
      if (mayBeValue(value.trim())) this.#hasValueLikeText = true;
      else this.#hasPlainText = true;
    }
    return value;
  }

  columns() {
    return this.#inOrder.flatMap((field) => (field.#isColumn ? [field, ...field.columns()] : field.columns()));
  }

  #type() {
    return this.#types.size > 1 ? "json" : ([...this.#types][0] ?? "string");
  }

  /** It names the type wherever the cells might suggest another. */
  heading() {
    const type = this.#type();
    const isEvident = this.#types.size <= 1 && type !== "decimal" && (this.#hasPlainText || !this.#hasValueLikeText);
    const suffix = isEvident ? "" : `:${type}`;
    const dotted = this.path.join(".");
    const isPath = dotted.split(".").every((part) => NAME.test(part)) && !/\d\.\d/.test(dotted);
    const readsBack = isPath ? dotted.split(".").length === this.path.length : this.path.length === 1 && /^(?!\[")\S([^:]*[^:\s])?$/.test(dotted);
    return readsBack && !mayBeValue(dotted + suffix) ? guarded(dotted + suffix) : compact(this.path) + suffix;
  }

  cell(value) {
    if (value === null) return "null";
    if (this.#type() === "string") return guarded(value);
    return ["decimal", "date"].includes(this.#type()) ? unwrapped(value).replace(".000Z", "Z") : compact(value);
  }
}

const guarded = (text) => (NEEDS_GUARD.test(text) ? `'${text}` : text);

/** Whether an import might take the text for a number, a date, a boolean or JSON. In doubt, it says yes. */
const mayBeValue = (text) => /^(true$|false$|[[{])/i.test(text) || (/\d/.test(text) && !/\p{L}/u.test(text.replace(WORDS_IN_VALUES, "")));

function cellType(value) {
  const type = typeOf(value);
  if (type === "string") return value.includes("\0") ? "json" : type;
  if (type === "date") return /^\d/.test(unwrapped(value) ?? "") ? type : "json";
  if (type !== "number") return type === "bool" ? "boolean" : "json";
  if (unwrapped(value) === null) return type;
  return /\d/.test(value.$numberDecimal ?? "") ? "decimal" : "json";
}
