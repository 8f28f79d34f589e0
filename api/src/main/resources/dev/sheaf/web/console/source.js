// The topic or the base that feeds a collection: how it is doing, what could not be used, and the means to mend it.

import { call, collectionPath, get } from "./api.js";
import { Changes } from "./change.js";
import { h } from "./dom.js";
import { count, plural } from "./format.js";
import { highlighted } from "./highlight.js";
import { pretty } from "./json.js";
import { Feed } from "./live.js";
import { rejectedTable } from "./records.js";
import { SourceForm } from "./source-form.js";
import { Typed } from "./typed.js";
import { badge, button, card, empty, figures, notice, Pager } from "./widgets.js";

const TONES = { running: "good", stalled: "bad" };

/** With another of these, a record can get another id than its stored document has. */
const ID_SETTINGS = ["id", "format", "keyFormat"];

export const viewCard = (described) =>
  card("View", described.view(({ view }) => view && [
    status(view.status),
    view.status.reason && notice("warn", view.status.reason),
    h("pre", { class: "json" }, highlighted(pretty(view.pipeline))),
  ]));

const status = ({ state, lag, skipped, error }, ...more) => [
  figures(["State", badge(TONES[state] ?? "warn", state)], ["Lag", count(lag)], ["Skipped", count(skipped), skipped > 0 && "bad"], ...more),
  error && notice("bad", error),
];

const sourceStatus = (facts) => [
  status(facts, ["Rejected", count(facts.rejected), facts.rejected > 0 && "bad"]),
  facts.warning && notice("warn", facts.warning),
  facts.skipped > 0 && notice("warn", `Kafka deleted ${plural(facts.skipped, "record")} that Sheaf had not read.`),
];

export function sourceCards(described, signal) {
  const path = collectionPath(described.data.name);
  const rejected = new Feed(signal, 10, () => get(`${path}/rejected`, signal));
  const refresh = () => [described, rejected].forEach((feed) => feed.refresh());
  const changes = new Changes(signal, refresh);
  const editor = sourceEditor(described, rejected, changes, signal);
  // The list is costly, so it is asked for early only when the count says that it has changed.
  described.watch(({ source }) => {
    const total = source?.status.rejected;
    if (total != null && rejected.data && total !== rejected.data.total) rejected.refresh();
  });

  const rewind = () =>
    changes.make({
      question: "Read the whole topic again? Each record replaces its document, so changes that clients made to those documents are lost.",
      doing: "Rewinding",
      send: () => call("POST", `${path}/source/rewind`, { body: { to: "earliest" } }),
      done: () => "The topic is being read again from its start.",
    });
  return [
    card("Source",
      described.view(({ source }) => source && sourceStatus(source.status)),
      h("div", { class: "toolbar" }, editor.toggle, button("Read the topic again", rewind)),
      editor.panel,
      changes.outcome,
      editor.preview),
    rejectedCard(path, rejected, new Changes(signal, refresh)),
  ];
}

function sourceEditor(described, rejected, changes, signal) {
  const { name, source } = described.data;
  const typed = new Typed(`source.${name}`);
  // The preview starts at the first rejected records, since those are what there is to mend.
  const existing = () => ({ collection: described.data, from: firstOffsets(rejected.data?.records ?? []) });
  const form = new SourceForm(signal, source.topic, typed, existing);

  function save() {
    const texts = typed.all();
    const changesIds = ID_SETTINGS.some((setting) => setting in texts && texts[setting].trim() !== (described.data.source[setting] ?? ""));
    changes.make({
      question: changesIds && "Change how records get their ids? Stored documents keep theirs, so a record may then be stored twice, or replace another document.",
      doing: "Saving",
      send: () => call("PATCH", collectionPath(name), { body: { source: form.edits() } }),
      done: () => {
        close();
        return "Saved. The change applies to new records. Retry the rejected ones, or read the topic again to change the stored documents too.";
      },
    });
  }

  function show(isOpen) {
    panel.hidden = form.preview.hidden = !isOpen;
    toggle.ariaExpanded = String(isOpen);
    if (isOpen) form.refresh();
  }

  function close() {
    typed.clear();
    show(false);
    toggle.focus();
  }

  const toggle = button("Edit source", () => show(panel.hidden));
  const panel = h("div", { class: "stack" }, form.settings, form.warnings,
    h("div", { class: "toolbar" }, button("Save", save, "primary"), button("Discard", close)));
  show(Object.keys(typed.all()).length > 0);
  const basis = () => JSON.stringify([{ ...described.data.source, status: null }, existing().from]);
  let previewed = basis();
  const keepUp = () => {
    if (basis() !== previewed && !panel.hidden) form.refresh();
    previewed = basis();
  };
  [described, rejected].forEach((feed) => feed.watch(keepUp));
  return { toggle, panel, preview: form.preview };
}

/** The records are in order, so going backwards leaves each partition with its first. */
const firstOffsets = (records) => Object.fromEntries(records.toReversed().map(({ partition, offset }) => [partition, offset]));

function rejectedCard(path, rejected, changes) {
  const pager = new Pager(5, () => rejected.redraw());
  const retry = () =>
    changes.make({
      doing: "Retrying",
      send: () => call("POST", `${path}/rejected/retry`),
      done: async () => {
        const { total } = await get(`${path}/rejected`, changes.signal);
        return total > 0 ? `The retry is done. Still rejected: ${plural(total, "record")}.` : "The retry is done, and no rejected record is left.";
      },
    });
  const forget = (total) =>
    changes.make({
      question: `Forget ${plural(total, "rejected record")}? They stay in the topic, but a retry will no longer find them.`,
      doing: "Forgetting",
      send: () => call("DELETE", `${path}/rejected`),
      done: ({ forgotten }) => `Forgot ${plural(forgotten, "record")}.`,
    });
  const draw = ({ total, records }) =>
    total === 0 ? empty("There is no rejected record.") : [
      h("div", { class: "toolbar" },
        h("div", { class: "grow" }, notice("warn", `${plural(total, "record")} could not be used. If a setting is the cause, edit the source and then retry.`)),
        h("span", { class: "toolbar" }, button("Retry", retry), button("Forget", () => forget(total)))),
      records.length > 0 && pager.show(records.toReversed(), rejectedTable),
    ];
  return card("Rejected records", changes.outcome, rejected.view(draw));
}
