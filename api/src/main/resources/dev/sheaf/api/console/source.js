// How a collection's source is doing, and the records that could not be used.

import { count, plural } from "./format.js";
import { badge, card, columns, empty, figures, notice, Pager, table } from "./widgets.js";

const TONES = { running: "good", stalled: "bad" };

export function sourceCards(described, rejected) {
  const pager = new Pager(8, () => rejected.redraw());
  return columns(
    card("Source", described.view(({ source }) => source && status(source.status))),
    card("Rejected records", rejected.view((answer) => rejections(answer, pager))));
}

const status = ({ state, lag, skipped, error }) => [
  figures(["State", badge(TONES[state] ?? "warn", state)], ["Lag", count(lag)], ["Skipped", count(skipped), skipped > 0 && "bad"]),
  error && notice("bad", error),
  skipped > 0 && notice("warn", `Kafka deleted ${plural(skipped, "record")} before Sheaf read them.`),
];

function rejections({ total, records }, pager) {
  if (records.length === 0) return empty("No record has been rejected.");
  const list = (part) =>
    table("Rejected records", [
      ["Partition", (record) => String(record.partition), "number"],
      ["Offset", (record) => String(record.offset), "number"],
      ["Reason", (record) => record.reason, "wrap"],
    ], part);
  return [notice("warn", `${plural(total, "record")} could not be used.`), pager.show(records.toReversed(), list)];
}
