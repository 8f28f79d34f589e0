// Figures and values as people read them.

import { entries, isObject, stringify } from "./json.js";

const NONE = "–";
const UNITS = ["B", "KiB", "MiB", "GiB", "TiB"];
const WHOLE = new Intl.NumberFormat("en");
const ROUGH = new Intl.NumberFormat("en", { maximumSignificantDigits: 3, roundingPriority: "morePrecision", maximumFractionDigits: 0 });
const SHARE = new Intl.NumberFormat("en", { style: "percent", maximumFractionDigits: 1 });

const orNone = (write) => (value) => (value == null ? NONE : write(value));

export const count = orNone((value) => WHOLE.format(String(value)));
export const rate = orNone((value) => ROUGH.format(Math.round(value * 10) / 10));
export const percent = orNone((value) => (value > 0 && value < 0.001 ? "<0.1%" : SHARE.format(Number(value))));
export const millis = orNone((value) => (value < 1000 ? `${ROUGH.format(+value)} ms` : `${ROUGH.format(value / 1000)} s`));

export const bytes = orNone((value) => {
  const power = Math.min(UNITS.length - 1, Math.floor(Math.log2(Math.max(1, value)) / 10));
  return `${ROUGH.format(value / 1024 ** power)} ${UNITS[power]}`;
});

export const plural = (number, noun, nouns = `${noun}s`) => `${count(number)} ${number === 1 ? noun : nouns}`;

export const host = (url) => url.replace(/^https?:\/\//, "");

export const sum = (rows, field) => rows.reduce((total, row) => total + Number(row[field] ?? 0), 0);

export const most = (rows, field) => rows.reduce((top, row) => Math.max(top, row[field] ?? 0), 0);

function dateText(when) {
  const date = new Date(Number(when.$numberLong));
  return Number.isNaN(date.getTime()) ? null : date.toISOString();
}

function uuidText({ base64, subType }) {
  const hex = subType === "04" ? [...atob(base64)].map((byte) => byte.charCodeAt(0).toString(16).padStart(2, "0")).join("") : "";
  return hex.length === 32 ? hex.replace(/^(.{8})(.{4})(.{4})(.{4})/, "$1-$2-$3-$4-") : null;
}

/** The text of an Extended JSON wrapper, such as a date's or a decimal's, if the value is one. */
export function unwrapped(value) {
  const [only, more] = isObject(value) ? entries(value) : [];
  if (!only || more) return null;
  const [tag, inner] = only;
  if (typeof inner === "string") return ["$date", "$oid", "$numberDecimal", "$numberDouble"].includes(tag) ? inner : null;
  if (!isObject(inner)) return null;
  if (tag === "$date") return dateText(inner);
  return tag === "$binary" ? uuidText(inner) : null;
}

/** A shard key's value or a chunk's bound, without the braces. */
export const key = (bound) => entries(bound).map(([field, value]) => `${field}: ${keyPart(value)}`).join(", ");

function keyPart(value) {
  if (value?.$minKey) return "−∞";
  if (value?.$maxKey) return "+∞";
  return unwrapped(value) ?? stringify(value);
}
