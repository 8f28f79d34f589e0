// Finds what is probably not meant in a query. Most of it would run without an error, and give a wrong or an empty answer.

import { entries, stringify, typeOf } from "./json.js";
import { referenceIn } from "./query-roles.js";
import { collectionAccess } from "./query-text.js";
import { nearest } from "./spelling.js";

const MAX_WARNINGS = 8;
const PLURALS = { string: "strings", number: "numbers", date: "dates", bool: "booleans", objectId: "ObjectIds", object: "objects", binData: "UUIDs or binary data" };
const SINGULARS = { string: "a string", number: "a number", date: "a date", bool: "a boolean", objectId: "an ObjectId", object: "an object", binData: "binary data" };

/** What a string that looks like a value of another type should be written as. */
const RETYPED = new Map([
  ["date", [/^\d{4}-\d\d-\d\d([T ]\d\d:\d\d[\d:.Z+-]*)?$/, (text) => `ISODate("${text}")`]],
  ["number", [/^-?(0|[1-9]\d*)(\.\d+)?$/, (text) => text]],
  ["bool", [/^(true|false)$/i, (text) => text.toLowerCase()]],
  ["objectId", [/^[\da-f]{24}$/i, (text) => `ObjectId("${text}")`]],
  ["binData", [/^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/i, (text) => `UUID("${text}")`]],
]);

/** Gives a list of {from, to, message, fix}. `fix` is the text to put in that place, if there is an evident one. */
export function warningsFor(query, roles, collections) {
  const context = { query, collections };
  const warnings = [];
  for (const role of roles) {
    const [message, fix] = (role.node.from !== undefined && CHECKS[role.role]?.(role, context)) || [];
    const isNew = message && !warnings.some(({ from }) => from === role.node.from);
    if (isNew && warnings.push({ from: role.node.from, to: role.node.to, message, fix }) === MAX_WARNINGS) break;
  }
  return warnings.sort((a, b) => a.from - b.from);
}

const quoted = (text) => JSON.stringify(text);
const orGuess = (message, near, write = quoted) => (near ? [`${message} Did you mean ${near}?`, write(near)] : [message]);
const holds = ({ types }) => types.map((type) => PLURALS[type] ?? `values of the type ${type}`).join(" and ");
const hasField = (shape, path) => shape.paths().some(([known]) => known === path);
const cannotBe = (shape, type) => shape.types.length > 0 && !shape.types.includes(type);

/** For each role, a function that gives [message, fix] or nothing. */
const CHECKS = {
  option({ node, shape }, { query }) {
    if (query.body.members.length > 1 || !shape.fields.has(node.value) || ["filter", "pipeline"].includes(node.value)) return null;
    return [`${node.value} is read as a part of the request. To match the field of that name, put it inside filter: {…}.`];
  },

  operator({ node, names, what }) {
    return !names.includes(node.value) && orGuess(`${node.value} is not ${what} that Sheaf knows.`, nearest(node.value, names), (name) => name);
  },

  collection({ node }, { query, collections }) {
    if (collections.includes(node.value)) return null;
    return orGuess(`There is no collection ${quoted(node.value)}.`, nearest(node.value, collections), node === query.named ? collectionAccess : quoted);
  },

  path: ({ node, shape }) => missingField(node.value, shape, ""),

  operand({ node, shape, wantsField, wantsNumber }) {
    const path = referenceIn(node);
    if (path) {
      const field = shape.at(path);
      return missingField(path, shape, "$") || (wantsNumber && cannotBe(field, "number") && [`${wantsNumber} works on numbers, but ${path} holds ${holds(field)}.`]);
    }
    if (typeof node.value !== "string" || node.value.startsWith("$") || !(wantsField || wantsNumber)) return null;
    if (hasField(shape, node.value)) return [`${quoted(node.value)} is the same text for every document. For the field, write "$${node.value}".`, quoted(`$${node.value}`)];
    return wantsNumber && [`${wantsNumber} works on numbers, but ${quoted(node.value)} is text. A field's path begins with $.`];
  },

  compared(role, context) {
    return referenceInFilter(role) || otherType(role) || otherCase(role, context) || partOfObject(role);
  },

  joined({ local, foreign }) {
    const areApart = local.types.length > 0 && local.types.every((type) => cannotBe(foreign, type));
    return areApart && [`localField holds ${holds(local)} and foreignField holds ${holds(foreign)}, so the join finds no match.`];
  },
};

/** Gives [message, fix], or null if the field may exist. */
export function missingField(path, shape, prefix) {
  if (shape.dotted.has(path) && !hasField(shape, path)) return [`A name in ${path} has a dot of its own, so this path finds nothing. Read it with $getField.`];
  const why = shape.whyMissing(path);
  if (!why) return null;
  const known = shape.paths().map(([each]) => each);
  const near = nearest(path, known) ?? known.find((each) => each.endsWith(`.${path}`));
  return orGuess(`${why} the field ${path}.`, near, (name) => quoted(prefix + name));
}

function referenceInFilter({ node: { value }, path, shape, operator, inFilter }) {
  const isReference = inFilter && operator !== "$regex" && typeof value === "string" && /^\$./.test(value);
  if (!isReference || !(/^\$\$[a-z]/i.test(value) || hasField(shape, value.slice(1)))) return null;
  return [`A filter takes ${quoted(value)} as text. To compare with its value, write $expr: {${operator}: ["$${path}", ${quoted(value)}]}.`];
}

function otherType({ node: { value }, path, shape, operator }) {
  const field = shape.at(path);
  const type = typeOf(value);
  if (type === "regex" || operator === "$regex") {
    return cannotBe(field, "string") && cannotBe(field, "regex") && [`${path} holds ${holds(field)}, but a pattern matches only strings.`];
  }
  if (!(type in SINGULARS) || !cannotBe(field, type)) return null;
  return [`${path} holds ${holds(field)}, but it is compared with ${SINGULARS[type]}.`, retyped(value, field.types)];
}

function retyped(value, types) {
  if (typeof value !== "string") {
    const text = typeOf(value) === "number" ? stringify(value) : value.$oid;
    return types.includes("string") && /^[-\w.]+$/.test(text ?? "") ? quoted(text) : undefined;
  }
  const [, write] = types.map((type) => RETYPED.get(type)).find((way) => way?.[0].test(value)) ?? [];
  return write?.(value);
}

function otherCase({ node: { value }, path, shape, operator }, { query }) {
  const { common } = shape.at(path);
  if (typeof value !== "string" || !["$eq", "$ne"].includes(operator) || query.body.value.collation || common.includes(value)) return null;
  const near = common.find((seen) => typeof seen === "string" && seen.toLowerCase() === value.trim().toLowerCase());
  return near !== undefined && [`Strings must match exactly, and a common value of ${path} is ${quoted(near)}.`, quoted(near)];
}

function partOfObject({ node: { value }, path, shape, operator, inFilter }) {
  if (!inFilter || operator !== "$eq" || typeOf(value) !== "object") return null;
  const names = entries(value).map(([name]) => name);
  const isPart = names.length > 0 && [...shape.at(path).fields.keys()].some((name) => !names.includes(name));
  return isPart && [`This matches only if ${path} has no other field. To match one of its fields, write "${path}.${names[0]}".`];
}
