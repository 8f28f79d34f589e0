// Documents as a table, or as JSON.

import { h } from "./dom.js";
import { unwrapped } from "./format.js";
import { highlighted } from "./highlight.js";
import { entries, pretty, stringify } from "./json.js";
import { muted, table } from "./widgets.js";

const MAX_COLUMNS = 40;
const MAX_CELL_CHARS = 60;

export function documentTable(documents) {
  const names = [...new Set(documents.flatMap((document) => entries(document).map(([name]) => name)))];
  const column = (name) => [name, (document) => name in document && cell(document[name]), "value"];
  return [
    table("Documents", names.slice(0, MAX_COLUMNS).map(column), documents),
    names.length > MAX_COLUMNS && muted(`These are the first ${MAX_COLUMNS} of ${names.length} fields. JSON shows them all.`),
  ];
}

/** A string keeps its quotes, or "7" would look like 7. */
function cell(value) {
  const wrapped = unwrapped(value);
  if (wrapped !== null) return h("span", { class: "literal", title: stringify(value) }, wrapped);
  const json = stringify(value);
  if (json.length <= MAX_CELL_CHARS) return h("span", {}, highlighted(json));
  const whole = typeof value === "string" ? value : highlighted(pretty(value));
  return h("details", {}, h("summary", {}, highlighted(`${json.slice(0, MAX_CELL_CHARS)}…`)), h("pre", {}, whole));
}

export const documentJson = (documents) =>
  h("pre", { class: "json", tabindex: 0, role: "group", "aria-label": "Documents" },
    highlighted(documents.map((document) => pretty(document)).join("\n")));
