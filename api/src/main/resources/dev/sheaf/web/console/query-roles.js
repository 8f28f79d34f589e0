// Works out what each name and value in a query stands for, and which fields the documents have at that point.
// Completion and the warnings both start from this. It takes any text that parses, and leaves errors to the engine.

import { typeOf } from "./json.js";
import { ACCUMULATORS, CLAUSES, CONDITIONS, EXPRESSIONS, STAGES, WINDOW_FUNCTIONS } from "./operators.js";
import { REQUEST_FIELDS } from "./query-text.js";
import { Shape } from "./shape.js";
import { memberOf } from "./shell-syntax.js";

const COMPARISONS = ["$eq", "$ne", "$gt", "$gte", "$lt", "$lte"];
const LISTS = ["$in", "$nin", "$all"];
const NEARNESS = ["$near", "$nearSphere", "$geoNear"];
const ARITHMETIC = ["$sum", "$avg", "$multiply", "$divide", "$abs", "$ceil", "$floor", "$round", "$trunc", "$stdDevPop", "$stdDevSamp"];
const RESULT_TYPES = new Map([
  ...[...ARITHMETIC, "$count", "$size", "$toInt", "$toLong", "$toDouble", "$toDecimal", "$year", "$month", "$dayOfMonth", "$hour", "$dateDiff", "$rank"]
    .map((name) => [name, "number"]),
  ...["$dateTrunc", "$toDate", "$dateFromString", "$dateFromParts", "$dateAdd", "$dateSubtract"].map((name) => [name, "date"]),
  ...["$dateToString", "$toString", "$concat", "$toUpper", "$toLower"].map((name) => [name, "string"]),
]);
/** Their result is their operand, or an array of it. */
const SELECTIONS = ["$first", "$last", "$push", "$addToSet"];
/** The named arguments that usually hold a field. In the others, such as unit: "day", a field's name is chance. */
const DATA_ARGUMENTS = ["input", "date", "startDate", "endDate", "dateString", "output"];

/** The named arguments of the stages and the operators that are hard to remember. */
const ARGUMENTS = new Map(Object.entries({
  $lookup: "from localField foreignField as let pipeline",
  $graphLookup: "from startWith connectFromField connectToField as maxDepth depthField restrictSearchWithMatch",
  $unionWith: "coll pipeline",
  $unwind: "path preserveNullAndEmptyArrays includeArrayIndex",
  $bucket: "groupBy boundaries default output",
  $bucketAuto: "groupBy buckets output granularity",
  $setWindowFields: "partitionBy sortBy output",
  $densify: "field partitionByFields range",
  $fill: "partitionBy partitionByFields sortBy output",
  $geoNear: "near distanceField spherical minDistance maxDistance query distanceMultiplier includeLocs key",
  $replaceRoot: "newRoot",
  $sample: "size",
  $dateTrunc: "date unit binSize timezone startOfWeek",
  $dateToString: "date format timezone onNull",
  $dateAdd: "startDate unit amount timezone",
  $dateSubtract: "startDate unit amount timezone",
  $dateDiff: "startDate endDate unit timezone startOfWeek",
  $cond: "if then else",
  $map: "input as in",
  $filter: "input as cond limit",
  $reduce: "input initialValue in",
  $convert: "input to onError onNull",
}).map(([name, list]) => [name, list.split(" ")]));

/**
 * Gives a list of {role, node, …}. `shapeOf` gives a collection's shape. A node may have several roles:
 *
 * - "option": a part of a request on documents of `shape`, one of `names`
 * - "word": a named argument, one of `names`
 * - "operator": an operator, one of `names`, which is `what`
 * - "collection": a collection's name
 * - "path": the path of a field of `shape`, written without $
 * - "operand": a value in an expression over `shape`. `wantsField` says that a constant is unlikely, `wantsNumber` names
 *   the operator if it takes only numbers
 * - "compared": a constant that `operator` compares with the field `path` of `shape`. `inFilter` tells a filter from an expression
 * - "joined": a $lookup's foreignField, with the shapes of the `local` and the `foreign` field
 */
export function rolesIn(query, shapeOf) {
  const walk = new Walk(shapeOf);
  walk.request(query);
  return walk.roles;
}

const membersOf = (node) => (node && typeOf(node.value) === "object" && node.members) || [];
const listOf = (node) => node?.items ?? (node ? [node] : []);
const isText = (node) => typeof node?.value === "string";
const isOperator = (name) => name.value.startsWith("$") && !["$ref", "$id", "$db"].includes(name.value);
const isComputed = (node) => (isText(node) ? node.value.startsWith("$") : membersOf(node).length > 0);

/** The path in "$a.b", or null if the node is anything else. */
export const referenceIn = (node) => (isText(node) && /^\$[^$]/.test(node.value) ? node.value.slice(1) : null);

class Walk {
  roles = [];
  #shapeOf;

  constructor(shapeOf) {
    this.#shapeOf = shapeOf;
  }

  #note(role, node, details) {
    if (node) this.roles.push({ role, node, ...details });
  }

  request({ collection, named, kind, form, body }) {
    this.#note("collection", named);
    const shape = this.#shapeOf(collection);
    for (const [name, node] of body.members) {
      if (form === "request") this.#note("option", name, { names: REQUEST_FIELDS.get(kind), shape });
      if (name.value === "filter") this.#filter(node, shape);
      if (name.value === "pipeline") this.#pipeline(node, shape);
      if (name.value === "sort") this.#sort(node, shape);
      if (name.value === "projection") this.#project(node, shape);
      if (name.value === "field") this.#path(node, shape);
    }
    // A text that has only just begun may yet become a bare filter.
    if (form === "request" && body.members.length === 1 && body.members[0][0].isCaret) this.#filter(body, shape);
  }

  #path(node, shape) {
    if (isText(node)) this.#note("path", node, { shape });
    return isText(node) ? shape.at(node.value) : Shape.ANY;
  }

  #collection(node) {
    if (!isText(node)) return Shape.ANY;
    this.#note("collection", node);
    return this.#shapeOf(node.value);
  }

  #sort(node, shape) {
    for (const [name, order] of membersOf(node)) if (!order.members && !isOperator(name)) this.#path(name, shape);
  }

  #filter(node, shape) {
    for (const [name, value] of membersOf(node)) {
      if (isOperator(name) || name.isCaret) this.#note("operator", name, { names: CLAUSES, what: "an operator for the top of a filter" });
      if (["$and", "$or", "$nor"].includes(name.value)) listOf(value).forEach((each) => this.#filter(each, shape));
      else if (name.value === "$expr") this.#expression(value, shape);
      else if (!isOperator(name)) {
        this.#path(name, shape);
        this.#condition(value, name.value, shape);
      }
    }
  }

  #condition(node, path, shape) {
    const compared = (value, operator) => this.#note("compared", value, { path, shape, operator, inFilter: true });
    const members = membersOf(node);
    if (!members.some(([name]) => isOperator(name) || name.isCaret)) return compared(node, "$eq");
    const names = members.some(([name]) => NEARNESS.includes(name.value)) ? [...NEARNESS, "$maxDistance", "$minDistance"] : CONDITIONS;
    for (const [name, value] of members) {
      this.#note("operator", name, { names, what: "a filter's operator" });
      if (COMPARISONS.includes(name.value) || name.value === "$regex") compared(value, name.value);
      else if (LISTS.includes(name.value)) value.items?.forEach((item) => this.#condition(item, path, shape));
      else if (name.value === "$not") this.#condition(value, path, shape);
      else if (name.value === "$elemMatch") this.#itemMatch(value, path, shape);
    }
  }

  #itemMatch(node, path, shape) {
    const [first] = membersOf(node)[0] ?? [];
    const isOnValues = first && isOperator(first) && !CLAUSES.includes(first.value);
    if (isOnValues || first?.isCaret) this.#condition(node, path, shape);
    if (!isOnValues) this.#filter(node, shape.at(path));
  }

  /** Gives the shape of the result. */
  #expression(node, shape, wishes = {}) {
    if (!node) return Shape.ANY;
    if (node.items) {
      const wantsField = wishes.wantsField && !node.items.some(isComputed);
      node.items.forEach((item) => this.#expression(item, shape, { ...wishes, wantsField }));
      return Shape.ANY;
    }
    const members = membersOf(node);
    if (members.length === 0) return this.#operand(node, shape, wishes);
    if (isOperator(members[0][0]) || members[0][0].isCaret) return this.#call(members[0], shape, EXPRESSIONS, "an expression's operator");
    const add = (made, [name, value]) => made.with(name.value, this.#expression(value, shape, { wantsField: wishes.wantsField }));
    return members.reduce(add, new Shape({ types: ["object"], closedBy: "At this stage, no document has" }));
  }

  #operand(node, shape, wishes) {
    this.#note("operand", node, { shape, ...wishes });
    if (referenceIn(node)) return shape.at(referenceIn(node));
    if (["$$ROOT", "$$CURRENT"].includes(node.value)) return shape;
    return isComputed(node) || node.value === null ? Shape.ANY : Shape.of(typeOf(node.value));
  }

  #call([name, argument], shape, names, what) {
    const operator = name.value;
    this.#note("operator", name, { names, what });
    if (["$literal", "$meta", "$getField"].includes(operator)) return Shape.ANY;
    if (COMPARISONS.includes(operator) && argument.items?.length === 2) {
      const [field, constant] = referenceIn(argument.items[0]) ? argument.items : argument.items.toReversed();
      if (referenceIn(field) && !isComputed(constant)) this.#note("compared", constant, { path: referenceIn(field), shape, operator });
    }
    const members = membersOf(argument);
    const hasNamedArguments = members.length > 0 && !isOperator(members[0][0]) && !SELECTIONS.includes(operator)
      && (!members[0][0].isCaret || ARGUMENTS.has(operator));
    let operand = Shape.ANY;
    if (hasNamedArguments) this.#namedArguments(operator, members, shape);
    else operand = this.#expression(argument, shape, { wantsField: true, wantsNumber: ARITHMETIC.includes(operator) && operator });
    if (RESULT_TYPES.has(operator)) return Shape.of(RESULT_TYPES.get(operator));
    return SELECTIONS.includes(operator) ? operand : Shape.ANY;
  }

  #namedArguments(operator, members, shape) {
    for (const [name, value] of members) {
      this.#note("word", name, { names: ARGUMENTS.get(operator) ?? [] });
      // That of $sortArray names fields of the array's items.
      if (name.value === "sortBy") this.#sort(value, operator === "$sortArray" ? Shape.ANY : shape);
      else this.#expression(value, shape, { wantsField: DATA_ARGUMENTS.includes(name.value) });
    }
  }

  /** Gives the shape of the documents that leave it. */
  #pipeline(node, shape) {
    for (const stage of node?.items ?? []) {
      for (const [name, argument] of membersOf(stage)) {
        this.#note("operator", name, { names: STAGES, what: "a stage" });
        if (ARGUMENTS.has(name.value)) membersOf(argument).forEach(([word]) => this.#note("word", word, { names: ARGUMENTS.get(name.value) }));
        shape = this.#stage(name.value, argument, shape);
      }
    }
    return shape;
  }

  #stage(stage, node, shape) {
    const part = (name) => memberOf(node, name);
    const key = (value) => this.#expression(value, shape, { wantsField: true });
    const grouped = (id) => Shape.madeBy(stage).with("_id", id);
    const counted = (made) => made.with("count", Shape.of("number"));
    switch (stage) {
      case "$match":
        this.#filter(node, shape);
        return shape;
      case "$sort":
        this.#sort(node, shape);
        return shape;
      case "$redact":
        this.#expression(node, Shape.ANY); // It is also evaluated in each nested object.
        return shape;
      case "$limit":
      case "$skip":
      case "$sample":
        return shape;
      case "$project":
        return this.#project(node, shape);
      case "$set":
      case "$addFields":
        return assignments(node).reduce((made, { path, value }) => made.with(path, key(value)), shape);
      case "$unset":
        listOf(node).forEach((path) => this.#path(path, shape));
        return listOf(node).filter(isText).reduce((made, path) => made.without(path.value, stage), shape);
      case "$unwind":
        key(node.members ? part("path") : node);
        return withNamed(shape, part("includeArrayIndex"), Shape.of("number"));
      case "$replaceRoot":
        return key(part("newRoot"));
      case "$replaceWith":
        return key(node);
      case "$group":
        membersOf(node).forEach(([name]) => this.#note("word", name, { names: part("_id") ? [] : ["_id"] }));
        return this.#accumulate(membersOf(node).filter(([name]) => name.value !== "_id"), shape, grouped(key(part("_id"))));
      case "$sortByCount":
        return counted(grouped(key(node)));
      case "$count":
        return withNamed(Shape.madeBy(stage), node, Shape.of("number"));
      case "$bucket":
      case "$bucketAuto":
        key(part("groupBy"));
        return part("output") ? this.#accumulate(membersOf(part("output")), shape, grouped(Shape.ANY)) : counted(grouped(Shape.ANY));
      case "$facet":
        return membersOf(node).reduce((made, [name, branch]) => made.with(name.value, this.#pipeline(branch, shape)), Shape.madeBy(stage));
      case "$lookup":
        return withNamed(shape, part("as"), this.#lookup(part, shape));
      case "$graphLookup":
        return withNamed(shape, part("as"), this.#graphLookup(part, shape));
      case "$geoNear":
        this.#filter(part("query"), shape);
        this.#path(part("key"), shape);
        return withNamed(withNamed(shape, part("distanceField"), Shape.of("number")), part("includeLocs"), Shape.ANY);
      case "$unionWith":
        return shape.or(this.#pipeline(part("pipeline"), this.#collection(node.members ? part("coll") : node)));
      case "$setWindowFields":
      case "$fill":
      case "$densify":
        key(part("partitionBy"));
        this.#sort(part("sortBy"), shape);
        [part("field"), ...listOf(part("partitionByFields"))].forEach((path) => this.#path(path, shape));
        return membersOf(part("output")).reduce((made, [name, value]) => made.with(name.value, stage === "$fill" ? Shape.ANY : this.#window(value, shape)), shape);
      default:
        return Shape.ANY;
    }
  }

  #project(node, shape) {
    const all = assignments(node);
    const isFlag = ({ value }) => ["number", "bool"].includes(typeOf(value.value));
    const isDropped = (each) => isFlag(each) && [0, false].includes(each.value.value);
    // A find's {$slice: n} and {$elemMatch: …} keep a part of the field, where other operators make a new one.
    const isCut = ({ value }) => memberOf(value, "$elemMatch") || memberOf(value, "$slice");
    let kept = all.some((each) => each.path === "_id") ? Shape.madeBy("$project") : Shape.madeBy("$project").with("_id", shape.at("_id"));
    for (const each of all) {
      const { path, name, parent, value } = each;
      if (isFlag(each) || name.isCaret) this.#path(name, parent === null ? shape : shape.at(parent));
      if (isDropped(each)) continue;
      kept = kept.with(path, isFlag(each) ? shape.at(path) : isCut(each) ? Shape.ANY : this.#expression(value, shape, { wantsField: true }));
    }
    return all.every(isDropped) || all.some((each) => isDropped(each) && each.path !== "_id")
      ? all.filter(isDropped).reduce((made, { path }) => made.without(path, "$project"), shape)
      : kept;
  }

  #accumulate(outputs, shape, made) {
    const resultOf = ([call]) => (call ? this.#call(call, shape, ACCUMULATORS, "an accumulator") : Shape.ANY);
    return outputs.reduce((grown, [name, value]) => grown.with(name.value, resultOf(membersOf(value))), made);
  }

  #window(node, shape) {
    const call = membersOf(node).find(([name]) => name.value !== "window");
    return call ? this.#call(call, shape, WINDOW_FUNCTIONS, "a window function") : Shape.ANY;
  }

  #lookup(part, shape) {
    const other = this.#collection(part("from"));
    const local = this.#path(part("localField"), shape);
    const foreign = this.#path(part("foreignField"), other);
    this.#note("joined", part("foreignField"), { local, foreign });
    membersOf(part("let")).forEach(([, value]) => this.#expression(value, shape, { wantsField: true }));
    return this.#pipeline(part("pipeline"), other);
  }

  #graphLookup(part, shape) {
    const other = this.#collection(part("from"));
    this.#expression(part("startWith"), shape, { wantsField: true });
    this.#path(part("connectFromField"), other);
    this.#path(part("connectToField"), other);
    this.#filter(part("restrictSearchWithMatch"), other);
    return withNamed(other, part("depthField"), Shape.of("number"));
  }
}

const withNamed = (shape, name, field) => (isText(name) ? shape.with(name.value, field) : shape);

/** The fields that a $project or a $set names. In both, {a: {b: 1}} means {"a.b": 1}. */
function assignments(node, parent = null) {
  return membersOf(node).flatMap(([name, value]) => {
    const path = parent === null ? name.value : `${parent}.${name.value}`;
    const [first] = membersOf(value)[0] ?? [];
    return first && !isOperator(first) && !first.isCaret ? assignments(value, path) : [{ path, name, parent, value }];
  });
}
