// Turns the editor's text into a read. The text is a request's body, a bare filter, a bare pipeline, or a call such as db.orders.find().

import { pretty, typeOf } from "./json.js";
import { STAGES } from "./operators.js";
import { arrayNode, memberOf, objectNode, ShellReader } from "./shell-syntax.js";
import { nearest } from "./spelling.js";

const OPTIONS = ["hint", "collation", "let", "explain", "timeoutMs", "allowPartial", "allowBroadcast", "consistency", "maxLag", "after"];

/** What each kind of read takes in its body. */
export const REQUEST_FIELDS = new Map([
  ["find", ["filter", "sort", "projection", "skip", "limit", "pageSize", "cursor", ...OPTIONS]],
  ["aggregate", ["pipeline", "pageSize", "cursor", ...OPTIONS]],
  ["count", ["filter", "skip", "limit", ...OPTIONS]],
  ["distinct", ["field", "filter", ...OPTIONS]],
]);
const ALL_FIELDS = new Set([...REQUEST_FIELDS.values()].flat());

/** A collection's methods: the kind of read, and the field of the request that each argument becomes. */
export const METHODS = new Map([
  ["find", ["find", "filter", "projection", "options"]],
  ["findOne", ["find", "filter", "projection", "options"]],
  ["aggregate", ["aggregate", "pipeline", "options"]],
  ["countDocuments", ["count", "filter", "options"]],
  ["count", ["count", "filter", "options"]],
  ["estimatedDocumentCount", ["count", "options"]],
  ["distinct", ["distinct", "field", "filter", "options"]],
]);

/** A cursor's methods and a call's options, with the field of the request that each sets. */
export const SETTINGS = new Map([
  ["sort", "sort"], ["limit", "limit"], ["skip", "skip"], ["projection", "projection"], ["project", "projection"],
  ["hint", "hint"], ["collation", "collation"], ["let", "let"], ["maxTimeMS", "timeoutMs"],
]);
const WITHOUT_EFFECT = ["toArray", "pretty", "explain", "allowDiskUse", "batchSize", "comment"];
const COUNTERS = ["count", "size", "itcount"];
const APPENDED_STAGES = new Map([["sort", "$sort"], ["skip", "$skip"], ["limit", "$limit"], ["projection", "$project"]]);

const DB = /db(?=\s*[.[])/y;
const WORD = /[\p{L}\p{N}_$-]+/uy;

/**
 * Gives {collection, kind, body, form}, where `body` is a node and `form` is "request", "filter", "pipeline" or "call". A call
 * also has `named`, the place of its collection. `chosen` has the collection and the kind for a text that names none.
 */
export const readQuery = (text, chosen) => new QueryReader(text).query(chosen);

/** The same for the text before the caret. The name or the value that would come next is a node with `isCaret`, and perhaps `isName`. */
export const readUpToCaret = (text, chosen) => new UnfinishedReader(text).query(chosen);

/** The text with another collection in its call, if it is a call. */
export function withCollection(text, name) {
  const named = new QueryReader(text).collectionPlace();
  return named ? text.slice(0, named.from) + collectionAccess(name) + text.slice(named.to) : text;
}

export const collectionAccess = (name) => (/^[a-z_]\w*$/i.test(name) ? `.${name}` : `.getCollection(${JSON.stringify(name)})`);

/** Indented JSON. A call becomes the body that it stands for. */
export function formatted({ form, body }) {
  return pretty(form === "filter" || form === "pipeline" ? body.value[form] : body.value);
}

const built = (fields) => objectNode([...fields].map(([name, node]) => [{ value: name }, node]));

class QueryReader extends ShellReader {
  query(chosen) {
    const query = this.#startsCall() ? this.#call() : { ...chosen, ...this.#bare(chosen.kind) };
    this.skip(";");
    if (this.peek() === ",") this.fail("there is more after the query. Put a pipeline's stages in [ ], and a sort beside the filter: {filter: {…}, sort: {…}}", this.at);
    if (this.peek() !== undefined) this.expected("nothing more, since the editor runs one query at a time");
    return query;
  }

  /** Null unless the text begins as a call does. */
  collectionPlace() {
    try {
      return this.#startsCall() ? this.#collection() : null;
    } catch {
      return null;
    }
  }

  #startsCall() {
    this.peek();
    return this.take(DB) !== undefined;
  }

  #bare(kind) {
    if (this.peek() === undefined) return { kind, form: "request", body: built(kind === "aggregate" ? [["pipeline", arrayNode([])]] : []) };
    if (!"{[".includes(this.peek())) this.fail("a query is a filter in { }, a pipeline in [ ], or a call such as db.orders.find()", this.at);
    const node = this.node();
    const names = (node.members ?? []).map(([name]) => name).filter((name) => !name.isCaret);
    if (node.items || STAGES.includes(names[0]?.value)) {
      return { kind: "aggregate", form: "pipeline", body: built([["pipeline", node.items ? node : arrayNode([node])]]) };
    }
    const [own, other] = [true, false].map((is) => names.find((name) => ALL_FIELDS.has(name.value) === is));
    if (!other) return { kind: kindOf(names.map((name) => name.value), kind), form: "request", body: node };
    if (own) {
      const near = nearest(other.value, ALL_FIELDS);
      const guess = near ? ` Did you mean ${near}?` : "";
      this.fail(`${own.value} is part of a request, but ${other.value} is not.${guess} Put conditions on fields inside filter: {…}`, other.from);
    }
    for (const [name, value] of node.members) this.#refuseMisspelledPart(name, value);
    if (kind === "distinct") this.fail('distinct needs its field: {field: "status", filter: {…}}', node.from);
    return { kind: kind === "count" ? kind : "find", form: "filter", body: built([["filter", node]]) };
  }

  /** As a filter, {filtre: {…}} would run and match nothing. */
  #refuseMisspelledPart(name, { value, members }) {
    const holdsQuery = ["object", "array"].includes(typeOf(value)) && !members?.[0]?.[0].value.startsWith("$");
    const near = holdsQuery && (name.value === "query" ? "filter" : nearest(name.value, ["filter", "pipeline", "projection"]));
    if (near) this.fail(`did you mean ${near}? To match a field called ${name.value}, put it inside filter: {…}`, name.from);
  }

  #call() {
    const named = this.#collection();
    let call = this.#method();
    if (call.name === "explain") call = this.#method();
    if (!METHODS.has(call.name)) this.fail(`${call.name}() cannot run here. The Query page only reads, with ${[...METHODS.keys()].join(", ")}`, call.at);
    const [kind, ...parameters] = METHODS.get(call.name);
    const read = { kind, fields: new Map(kind === "aggregate" ? [["pipeline", arrayNode([])]] : []) };
    const given = kind === "aggregate" && call.given[0]?.members ? [arrayNode(call.given)] : call.given;
    if (given.length > parameters.length) this.fail(`${call.name}() takes only these arguments: ${parameters.join(", ")}`, call.at);
    given.forEach((node, i) => {
      if (node.value === null) return;
      if (parameters[i] === "options") this.#takeOptions(read, node);
      else read.fields.set(parameters[i], node);
    });
    if (call.name === "findOne") read.fields.set("limit", { value: 1 });
    while (this.peek() === ".") {
      const next = this.#method();
      if (!["find", "aggregate"].includes(call.name)) this.fail(`${next.name}() cannot follow ${call.name}(), which gives no cursor`, next.at);
      this.#chain(read, next);
    }
    return { collection: named.value, named, kind: read.kind, form: "call", body: built(read.fields) };
  }

  /** Reads .orders, .shop.orders, ["orders"] or .getCollection("orders"). */
  #collection() {
    const from = this.at;
    if (this.peek() === "[") return { value: this.#onlyText(this.node().items, from), from, to: this.at };
    const parts = [];
    let to = from;
    while (this.skip(".") && this.peek() !== undefined) {
      const word = this.take(WORD) ?? this.expected("a collection's name");
      const end = this.at;
      if (this.peek() !== "(") {
        parts.push(word);
        to = end;
      } else if (parts.length > 0) {
        break;
      } else if (word === "getCollection") {
        return { value: this.#onlyText(this.#arguments(), from), from, to: this.at };
      } else {
        this.fail(`db.${word}() cannot run here. Begin with a collection, as in db.orders.find()`, from);
      }
    }
    this.at = to;
    return { value: parts.join("."), from, to };
  }

  #onlyText([only, more], at) {
    return typeof only?.value === "string" && !more ? only.value : this.fail("expected one collection's name, in quotes", at);
  }

  #method() {
    if (!this.skip(".")) this.expected("a method, such as .find()");
    this.peek();
    const at = this.at;
    const name = this.take(WORD) ?? this.expected("a method, such as find()");
    if (this.peek() !== "(") this.expected("'('");
    // Their arguments are functions, which could not be read.
    if (["forEach", "map"].includes(name)) this.fail(`${name}() cannot run here, since the console runs no JavaScript`, at);
    return { name, at, given: this.#arguments() };
  }

  #arguments() {
    return this.items(")", () => this.node());
  }

  #takeOptions(read, node) {
    if (node.isCaret) return;
    if (!node.members) this.fail("the options must be an object", node.from);
    for (const [name, value] of node.members) {
      if (!name.isCaret && !WITHOUT_EFFECT.includes(name.value)) this.#set(read, SETTINGS.get(name.value) ?? name.value, value, `the option ${name.value}`, name.from);
    }
  }

  #chain(read, { name, at, given }) {
    if (WITHOUT_EFFECT.includes(name)) return;
    if (COUNTERS.includes(name) && read.kind === "find") return this.#count(read, name, at);
    const field = SETTINGS.get(name);
    if (!field) this.fail(`${name}() cannot run here. After ${read.kind}() the console takes ${[...SETTINGS.keys()].join(", ")}`, at);
    if (given.length !== 1) this.fail(`${name}() takes one argument`, at);
    if (read.kind === "count") this.fail(`${name}() cannot follow a count`, at);
    const stages = read.fields.get("pipeline")?.items;
    if (!stages || !APPENDED_STAGES.has(field)) return this.#set(read, field, given[0], `${name}()`, at);
    read.fields.set("pipeline", arrayNode([...stages, built([[APPENDED_STAGES.get(field), given[0]]])]));
  }

  #count(read, name, at) {
    // MongoDB's shells disagree on it.
    if (name === "count" && (read.fields.has("skip") || read.fields.has("limit"))) {
      this.fail("count() after skip() or limit() is ambiguous. Use size() to count what they leave, or countDocuments() to count every match", at);
    }
    read.kind = "count";
    read.fields.delete("sort");
    read.fields.delete("projection");
  }

  #set({ kind, fields }, field, node, what, at) {
    if (!REQUEST_FIELDS.get(kind).includes(field) || ["filter", "pipeline", "field"].includes(field)) this.fail(`${kind} does not take ${what}`, at);
    fields.set(field, node);
  }
}

/** The chosen kind, unless the request's fields fit only another. */
function kindOf(names, chosen) {
  if (names.length === 0) return chosen;
  const fits = (kind) => names.every((name) => REQUEST_FIELDS.get(kind).includes(name));
  return [chosen, ...REQUEST_FIELDS.keys()].find(fits) ?? chosen;
}

/** Takes the end of the text for the next name or value, and then closes all that is open. */
class UnfinishedReader extends QueryReader {
  #hasEnded = false;

  node(depth) {
    return this.peek() === undefined ? this.#end() : super.node(depth);
  }

  nameNode() {
    return this.peek() === undefined ? { ...this.#end(), isName: true } : super.nameNode();
  }

  skip(mark) {
    return this.#hasEnded ? mark !== "," : super.skip(mark);
  }

  #end() {
    const isCaret = !this.#hasEnded;
    this.#hasEnded = true;
    return { value: "", isCaret };
  }
}

/** The stage at the end of the pipeline that writes, if it has one. */
export function writingStage({ body }) {
  return memberOf(body, "pipeline")?.items?.at(-1)?.members?.find(([name]) => ["$out", "$merge"].includes(name.value))?.[0];
}
