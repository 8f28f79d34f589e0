// Chooses what a chart of some rows shows, where the reader has not.

import { unwrapped } from "./format.js";
import { entries, stringify, typeOf } from "./json.js";

export const MAX_SERIES = 8;
const MAX_FIELDS = 60;
/** As $dateToString writes a month or a day. */
const DAY_OR_MONTH = /^\d{4}-\d\d(-\d\d)?$/;

export const labelOf = (value) => (typeof value === "string" ? value : (unwrapped(value ?? null) ?? stringify(value ?? null))).replace(/T00:00:00(\.000)?Z$/, "");

/** Text goes without quotes, unless that would give two values one label, as it would 1 and "1". */
function labelsOf(values) {
  const plain = values.map(labelOf);
  const quoted = values.map((value, row) => (typeof value === "string" ? stringify(value) : plain[row]));
  return new Set(plain).size < new Set(quoted).size ? quoted : plain;
}

/** NaN for all but a finite number. */
export function numberOf(value) {
  const number = value !== undefined && typeOf(value) === "number" ? Number(unwrapped(value) ?? value) : NaN;
  return Number.isFinite(number) ? number : NaN;
}

/** In milliseconds, or NaN. */
export function timeOf(value) {
  if (typeof value === "string") return DAY_OR_MONTH.test(value) ? Date.parse(value) : NaN;
  return value !== undefined && typeOf(value) === "date" ? Date.parse(unwrapped(value)) : NaN;
}

/** A Map from each path to {path, kind, values, labels}. The kind is "number", "time" or "text", and each row has a value and a label. */
export function fieldsOf(rows) {
  const columns = new Map();
  const add = (object, prefix, row) => {
    for (const [name, value] of entries(object)) {
      const path = prefix + name;
      if (typeOf(value) === "object") add(value, `${path}.`, row);
      else if (value !== null && !Array.isArray(value) && (columns.has(path) || columns.size < MAX_FIELDS)) {
        if (!columns.has(path)) columns.set(path, Array.from(rows, () => undefined));
        columns.get(path)[row] = value;
      }
    }
  };
  rows.forEach((object, row) => add(object, "", row));
  return new Map([...columns].map(([path, values]) => [path, { path, kind: kindOf(values), values, labels: labelsOf(values) }]));
}

/** The kind of most of its values. A $bucket's boundaries, say, are numbers beside a default that is text. */
function kindOf(values) {
  const present = values.filter((value) => value !== undefined);
  const areMost = (read) => present.filter((value) => !Number.isNaN(read(value))).length * 2 > present.length;
  return areMost(numberOf) ? "number" : areMost(timeOf) ? "time" : "text";
}

const distinctIn = ({ labels }) => new Set(labels).size;
const isIdentifier = ({ path }) => /^_id\b|(^|[._])id$|[a-z]Id$/.test(path);

function isSorted({ values }) {
  const numbers = values.map(numberOf);
  return numbers.length > 2 && numbers.every((number, i) => i === 0 || number >= numbers[i - 1]);
}

/**
 * Gives {chart, x, y, by}, or null if there is nothing to draw. `chart` is "bars" or "lines", `y` is a list of fields, and `by`
 * is the field that splits the rows into series, or null. `chosen` has the same as paths; what does not fit the rows is guessed.
 */
export function axesFor(fields, chosen, isGrouped) {
  const all = [...fields.values()];
  const numbers = all.filter(({ kind }) => kind === "number");
  if (numbers.length === 0) return null;
  const keys = all.filter(({ path }) => isGrouped && /^_id\b/.test(path));
  const x = fields.get(chosen.x) ?? guessX(keys, all);
  const asked = numbers.filter(({ path }) => chosen.y?.includes(path));
  const others = numbers.filter((field) => field !== x);
  const y = asked.length > 0 ? asked : [others.find((field) => !isIdentifier(field)) ?? others[0] ?? x];
  const splits = (field) => field !== x && !y.includes(field) && distinctIn(field) > 1 && (keys.includes(field) || (field.kind === "text" && distinctIn(field) <= MAX_SERIES));
  const guessedBy = isGrouped && distinctIn(x) < x.values.length ? [...keys, ...all].find(splits) : null;
  const by = chosen.by === "" ? null : (fields.get(chosen.by) ?? guessedBy ?? null);
  const guessedChart = x.values.length > 1 && (x.kind === "time" || (x.kind === "number" && isSorted(x))) ? "lines" : "bars";
  return { chart: ["bars", "lines"].includes(chosen.chart) ? chosen.chart : guessedChart, x, y, by };
}

/** A group's key, or else a time or a name. A name beside a numeric key says more than the key. */
function guessX(keys, all) {
  const first = (fields, wanted) => fields.find(({ kind }) => kind === wanted);
  const named = all.filter((field) => !isIdentifier(field));
  const name = named.find((field) => field.kind === "text" && distinctIn(field) === field.values.length);
  if (keys.length > 0) return first(keys, "time") ?? first(keys, "text") ?? name ?? keys[0];
  return first(named, "time") ?? name ?? first(named, "text") ?? all[0];
}
