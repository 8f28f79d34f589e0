// A topic's records: as they were sent, and as a source would store them.

import { h } from "./dom.js";
import { bytes, count, plural } from "./format.js";
import { highlighted } from "./highlight.js";
import { pretty, stringify } from "./json.js";
import { badge, code, empty, listTable, muted } from "./widgets.js";

const MAX_LINE_CHARS = 200;
const MAX_SHOWN_DOCUMENTS = 3;

const EFFECTS = {
  store: ["good", "stored"],
  replace: ["warn", "replaces"],
  delete: ["warn", "deletes"],
  truncate: ["warn", "truncates"],
  none: ["plain", "no effect"],
  reject: ["bad", "rejected"],
};

/** Binary data can happen to be valid UTF-8, as a schema registry's header is. */
const CONTROL = /[^\P{Cc}\t\n\r]/u;

const hex = (codes) => code([...codes].map((byte) => byte.toString(16).padStart(2, "0")).join(" "));

/** The start of a key or a value: its text, or else its bytes in hexadecimal. */
function asSent(start) {
  if (start == null) return muted("none");
  if (typeof start === "string") return CONTROL.test(start) ? hex(new TextEncoder().encode(start)) : code(start);
  return hex([...atob(start.$binary.base64)].map((byte) => byte.charCodeAt(0)));
}

const PLACE = [
  ["Partition", (record) => String(record.partition), "tight"],
  ["Offset", (record) => String(record.offset), "tight"],
  ["Key", (record) => asSent(record.key), "wrap narrow"],
];

const placeOf = ({ partition, offset }) => `${partition}/${offset}`;

const rejection = ({ reason, value }) => [h("div", {}, reason), h("div", { class: "muted" }, value != null && asSent(value))];

export const rejectedTable = (records) => listTable("Rejected records", [...PLACE, ["Reason", rejection, "wrap wide long"]], records, placeOf);

function asStored(document) {
  const line = stringify(document);
  if (line.length <= MAX_LINE_CHARS) return h("div", {}, code(highlighted(line)));
  return h("details", { class: "whole" },
    h("summary", {}, code(highlighted(`${line.slice(0, MAX_LINE_CHARS)}…`))),
    h("pre", {}, highlighted(pretty(document))));
}

function result(record) {
  if (record.effect === "reject") return rejection(record);
  const shown = record.documents.slice(0, MAX_SHOWN_DOCUMENTS);
  const more = record.documents.length - shown.length + record.omitted;
  if (shown.length > 0) return [shown.map(asStored), more > 0 && muted(`and ${plural(more, "more document")}`)];
  return [more > 0 && h("div", {}, `The record has ${bytes(record.bytes)}, and starts:`), muted(asSent(record.value))];
}

export function previewTable({ records, sampled, rejected }, pager) {
  if (sampled === 0) return empty("There is no record to show.");
  const effect = ["Effect", (record) => badge(...EFFECTS[record.effect])];
  return [
    muted(`Of ${plural(sampled, "record")} tried, ${rejected > 0 ? count(rejected) : "none"} would be rejected.`),
    pager.show(records, (part) => listTable("Previewed records", [...PLACE, effect, ["Result", result, "wrap wide long"]], part, placeOf)),
  ];
}
