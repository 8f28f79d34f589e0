// What is known of a value at one point of a query: its types, and the fields within it.

import { count } from "./format.js";

const NUMBERS = ["int", "long", "double", "decimal"];
const POSITION = /^(\d+|\$)$/;

/** The paths of a sample that no filter can follow, because a name in them has a dot of its own, as in {"http.status": 200}. */
export function dottedPaths(fields) {
  const objects = new Set(fields.filter(({ types }) => types.object).map(({ path }) => path));
  const isDotted = (path) => [...path.matchAll(/\./g)].some(({ index }) => !objects.has(path.slice(0, index)));
  return new Set(fields.map(({ path }) => path).filter(isDotted));
}

/** Never changes. As in a filter, an array's shape also stands for its items. */
export class Shape {
  /** By the names of typeOf(), without "null" and "array". None means that they are not known. */
  types = [];
  /** The values that were seen most. */
  common = [];
  /** The shape of each field that is known. */
  fields = new Map();
  /** Says why it has no other field, as the start of a sentence. Null if it may have any. */
  closedBy = null;
  /** The stage that removed this field, if one did. */
  removedBy = null;
  /** As dottedPaths() gives them. They are not among the fields. */
  dotted = new Set();

  constructor(known = {}) {
    Object.assign(this, known);
  }

  static ANY = new Shape();

  static of = (type) => new Shape({ types: [type] });

  /** An object that has only the fields that are then given to it. */
  static madeBy = (stage) => new Shape({ types: ["object"], closedBy: `After ${stage}, no document has` });

  /** From the answer of GET …/fields, which lists a field after its parent. */
  static sampled(collection, { sampled, fields, truncated }) {
    const closedBy = sampled > 0 && !truncated ? `In a sample of ${count(sampled)} from ${collection}, no document has` : null;
    const root = new Shape({ types: ["object"], closedBy, dotted: dottedPaths(fields) });
    const byPath = new Map();
    for (const { path, types, common } of fields) {
      if (root.dotted.has(path)) continue;
      const kinds = Object.keys(types).filter((type) => type !== "null" && type !== "array").map((type) => (NUMBERS.includes(type) ? "number" : type));
      // Of a field that was only ever null or an empty array, the sample says nothing.
      const shape = new Shape({ types: [...new Set(kinds)], common: common.map(({ value }) => value), closedBy: kinds.length > 0 ? closedBy : null });
      const dot = path.lastIndexOf(".");
      (dot < 0 ? root : byPath.get(path.slice(0, dot)))?.fields.set(path.slice(dot + 1), shape);
      byPath.set(path, shape);
    }
    return root;
  }

  /** ANY for a field that is missing, so that one mistake gets one warning. */
  at(path) {
    return this.#find(path).shape ?? Shape.ANY;
  }

  /** The start of a sentence that says why the field is missing, or null if it may exist. */
  whyMissing(path) {
    return this.#find(path).why ?? null;
  }

  #find(path) {
    let shape = this;
    for (const name of path.split(".")) {
      const inner = shape.fields.get(name);
      if (inner?.removedBy) return { why: Shape.madeBy(inner.removedBy).closedBy };
      if (!inner && !POSITION.test(name)) return { why: shape.closedBy };
      shape = inner ?? shape;
    }
    return { shape };
  }

  with(path, shape) {
    const [name, rest] = splitFirst(path);
    const present = this.fields.get(name);
    const parent = present && !present.removedBy ? present : new Shape({ types: ["object"], closedBy: this.closedBy });
    const types = this.types.length === 0 || this.types.includes("object") ? this.types : ["object"];
    return new Shape({ ...this, types, fields: new Map(this.fields).set(name, rest === null ? shape : parent.with(rest, shape)) });
  }

  without(path, stage) {
    return this.whyMissing(path) ? this : this.with(path, new Shape({ removedBy: stage }));
  }

  /** A value that is either this or the other. */
  or(other) {
    if (this.removedBy || other.removedBy) return this.removedBy ? other : this;
    const names = new Set([...this.fields.keys(), ...other.fields.keys()]);
    const side = (shape, name) => shape.fields.get(name) ?? (shape.closedBy ? null : Shape.ANY);
    const either = (name) => [side(this, name), side(other, name)].filter(Boolean).reduce((a, b) => a.or(b));
    return new Shape({
      types: this.types.length > 0 && other.types.length > 0 ? [...new Set([...this.types, ...other.types])] : [],
      common: [...this.common, ...other.common],
      fields: new Map([...names].map((name) => [name, either(name)])),
      closedBy: other.closedBy && this.closedBy,
    });
  }

  /** Every known field at any depth, as [path, shape]. */
  paths() {
    return [...this.fields]
      .filter(([, shape]) => !shape.removedBy)
      .flatMap(([name, shape]) => [[name, shape], ...shape.paths().map(([path, inner]) => [`${name}.${path}`, inner])]);
  }
}

function splitFirst(path) {
  const dot = path.indexOf(".");
  return dot < 0 ? [path, null] : [path.slice(0, dot), path.slice(dot + 1)];
}
