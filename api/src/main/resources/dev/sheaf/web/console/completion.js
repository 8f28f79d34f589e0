// What may be typed at the caret: fields, their common values, operators, collections and methods.

import { unwrapped } from "./format.js";
import { JsonError, stringify, typeOf } from "./json.js";
import { collectionAccess, METHODS, readUpToCaret, SETTINGS } from "./query-text.js";
import { LITERALS } from "./shell-syntax.js";

const TYPED = /["']?[\p{L}\p{M}\p{N}_$.]*$/u;
const VARIABLES = ["$$ROOT", "$$NOW", "$$REMOVE"];
const CALL_PLACES = [
  [/^\s*db\.([\w.-]*)$/, (names) => names.map((name) => ({ label: name, type: "collection", insert: collectionAccess(name).slice(1) }))],
  [/^\s*db\.(?:[\w.-]+|getCollection\([^)]*\))\s*\.(\w*)$/, () => methods(METHODS)],
  [/^\s*db\b[^]*\)\s*\.(\w*)$/, () => methods(SETTINGS)],
];

const methods = (known) => [...known.keys()].map((label) => ({ label, type: "method", insert: label }));

/**
 * Gives {from, to, quote, options}, or null. An option has a `label`, and the text to `insert` from `from` to `to`. If the
 * caret is within quotes, that range includes them.
 */
export async function completionsAt(text, caret, chosen, catalog) {
  const before = text.slice(0, caret);
  const inCall = callCompletions(before, catalog.names);
  if (inCall) return { ...inCall, to: caret };

  const [typed] = TYPED.exec(before.slice(-200));
  const from = caret - typed.length;
  const quote = /^["']/.exec(typed)?.[0] ?? "";
  let query;
  try {
    query = readUpToCaret(text.slice(0, from), chosen);
  } catch (error) {
    if (error instanceof JsonError) return null;
    throw error;
  }
  const roles = (await catalog.rolesIn(query)).filter(({ node }) => node.isCaret);
  const options = roles.flatMap((role) => OPTIONS[role.role]?.(role, catalog) ?? []).filter((option) => !(quote && option.literal));
  const isName = roles.some(({ node }) => node.isName);
  const write = ({ label, literal }) => literal ?? (isName && !quote && /^[a-z_$][\w$]*$/i.test(label) ? label : inQuotes(label, quote));
  const [rest] = /^[\p{L}\p{M}\p{N}_$.]*/u.exec(text.slice(caret, caret + 200));
  const end = caret + rest.length;
  return { from, quote, to: quote && text[end] === quote ? end + 1 : end, options: options.map((option) => ({ ...option, insert: write(option) })) };
}

function callCompletions(before, names) {
  for (const [place, offer] of CALL_PLACES) {
    const [, typed] = place.exec(before) ?? [];
    const options = typed === undefined ? [] : offer(names);
    // A collection's name may have dots, so db.a.b is either one or a method of a.
    const fits = options.length > 0 && (!typed.includes(".") || names.some((name) => name.startsWith(typed)));
    if (fits) return { from: before.length - typed.length, quote: "", options };
  }
  return null;
}

const inQuotes = (text, quote) => (quote === "'" && !/['\\\p{Cc}]/u.test(text) ? `'${text}'` : JSON.stringify(text));

/** A list is in order of use, which `boost` keeps among equally good matches. */
const listed = (names, type) => names.map((label, i) => ({ label, type, boost: -i / names.length }));

const fields = (shape, prefix) =>
  shape.paths().map(([path, { types }]) => ({ label: prefix + path, type: "field", detail: types.join(", "), boost: 1 }));

function commonValue(value, rank) {
  const option = { label: typeof value === "string" ? value : (unwrapped(value) ?? stringify(value)), type: "value", boost: 2 - rank / 100 };
  if (typeof value === "string") return option;
  const call = { date: "ISODate", objectId: "ObjectId" }[typeOf(value)];
  return { ...option, literal: call ? `${call}("${option.label}")` : stringify(value) };
}

const literals = () => [...LITERALS.keys()].map((label) => ({ label, type: "method", literal: label, boost: -1 }));

const OPTIONS = {
  option: ({ names }) => listed(names, "word"),
  word: ({ names }) => listed(names, "word"),
  operator: ({ names }) => listed(names, "operator"),
  collection: (role, catalog) => listed(catalog.names, "collection"),
  path: ({ shape }) => fields(shape, ""),
  operand: ({ shape }) => [...fields(shape, "$"), ...listed(VARIABLES, "operator")],
  compared: ({ shape, path }) => [...shape.at(path).common.map(commonValue), ...literals()],
};
