// A source's settings, with a preview that follows them. It serves a new collection and the mending of an old one.

import { call } from "./api.js";
import { refusal } from "./change.js";
import { h, update } from "./dom.js";
import { entries, stringify } from "./json.js";
import { previewTable } from "./records.js";
import { parseTyped } from "./shell-syntax.js";
import { datesIn, datesText, keyIn } from "./typed.js";
import { button, code, empty, notice, Pager } from "./widgets.js";

/** Each preview reads the topic, so it waits for a pause in the typing. */
const PAUSE_MILLIS = 300;

/** Accepts what people carry over from JSON and from pipelines: "order_id" and $order_id. */
const pathIn = (text) => text.replace(/^(["'])(.*)\1$/, "$2").replace(/^\$(?!key$|offset$)/, "");

function pipelineIn(text) {
  const stages = parseTyped(text);
  return Array.isArray(stages) ? stages : [stages];
}

/** `unset` says what an empty control means. */
const SETTINGS = [
  { name: "format", label: "Format", choices: ["json", "connect", "debezium", "avro", "protobuf"], help: "How the records' values are written." },
  { name: "keyFormat", label: "Key format", choices: ["", "long", "int", "uuid", "bytes"], unset: "text", help: "How the records' keys are written." },
  { name: "id", label: "Id", read: pathIn, unset: "the default", help: "A field, $key or $offset. A record replaces the document with its id." },
  { name: "dates", label: "Dates", read: datesIn, write: datesText, unset: "none", help: "Fields to store as dates, such as: created_at, paid_at: seconds" },
  { name: "shardKey", label: "Shard key", read: keyIn, write: stringify, unset: "unsharded" },
  { name: "version", label: "Version", read: pathIn, unset: "none", help: "A field that orders an id's records, if they can be in several partitions." },
  { name: "pipeline", label: "Pipeline", read: pipelineIn, write: stringify, unset: "none", isLong: true, help: "Stages that filter and reshape each record, such as {$match: {bot: false}}." },
];

const textOf = ({ write = String }, value) => (value == null ? "" : write(value));

function valueOf({ label, read = String }, text) {
  try {
    return text.trim() === "" ? null : read(text.trim());
  } catch (error) {
    throw new Error(`${label}: ${error.message}`);
  }
}

function controlFor({ name, choices, unset, isLong }) {
  const shared = { id: `setting-${name}`, "aria-describedby": `about-${name}` };
  if (choices) return h("select", shared, choices.map((value) => h("option", { value }, value || unset)));
  const text = { ...shared, class: "mono", placeholder: unset, spellcheck: "false", autocapitalize: "off", autocomplete: "off" };
  return isLong ? h("textarea", { ...text, rows: 2 }) : h("input", { ...text, list: name === "id" && "id-choices" });
}

export class SourceForm {
  /** What is wrong with the settings, or probably not meant. */
  warnings = h("div", { class: "stack", role: "status" });
  preview = h("div", { class: "stack preview" });
  #idChoices = h("datalist", { id: "id-choices" });
  #pager = new Pager(5, () => this.#drawPreview());
  #drawPreview;
  #fields;
  #underWay;
  #answer;
  #suggestions = {};

  /**
   * `typed` keeps the settings that were edited. For a new collection, the server suggests the others.
   * For an old one, `existing` gives its description and the offsets to preview from.
   */
  constructor(signal, topic, typed, existing) {
    Object.assign(this, { signal, topic, typed, existing });
    this.#fields = SETTINGS.filter(({ name }) => !existing || name !== "shardKey").map((setting) => {
      const control = controlFor(setting);
      control.oninput = () => {
        typed.set(setting.name, control.value);
        this.refresh(setting.choices ? 0 : PAUSE_MILLIS);
      };
      return { setting, control, about: h("div", { id: `about-${setting.name}`, class: "muted about" }) };
    });
    this.settings = h("div", { class: "settings" }, this.#idChoices,
      this.#fields.map(({ setting, control, about }) =>
        h("div", { class: setting.isLong && "long" }, h("label", { for: control.id }, setting.label), control, about)));
  }

  /** The edited settings, with null for one that was emptied. It throws if one cannot be read. */
  edits() {
    const texts = this.typed.all();
    return Object.fromEntries(SETTINGS.filter(({ name }) => name in texts).map((setting) => [setting.name, valueOf(setting, texts[setting.name])]));
  }

  /** The definition that the preview of the present settings gives. */
  async definition() {
    // A preview that failed, or that an edit has overtaken, is asked for once more.
    return (await this.#answer.catch(() => this.refresh())).definition;
  }

  refresh(delay = 0) {
    this.#underWay?.abort();
    const signal = AbortSignal.any([this.signal, (this.#underWay = new AbortController()).signal]);
    this.#draw();
    this.preview.ariaBusy = "true";
    if (!this.preview.hasChildNodes()) update(this.preview, empty("Reading the topic…"));
    const path = `v1/topics/${encodeURIComponent(this.topic)}/preview`;
    this.#answer = new Promise((resolve) => setTimeout(resolve, delay)).then(() => call("POST", path, { body: this.#request(), signal }));
    this.#answer.then((answer) => signal.aborted || this.#show(answer), (error) => signal.aborted || this.#fail(error));
    return this.#answer;
  }

  #request() {
    const { shardKey, ...edits } = this.edits();
    if (!this.existing) return shardKey === undefined ? { source: edits } : { source: edits, shardKey };
    const { collection, from } = this.existing();
    const source = { id: null, keyFormat: null, ...Object.fromEntries(entries(collection.source)), ...edits };
    return { source, shardKey: collection.shardKey ?? null, from };
  }

  #show(answer) {
    if (!this.existing) this.#suggestions = answer.suggestions;
    this.#draw();
    const names = answer.records.flatMap(({ documents }) => documents.slice(0, 1).flatMap(Object.keys));
    update(this.#idChoices, [...new Set(["$offset", "$key", ...names])].map((value) => h("option", { value })));
    update(this.warnings, answer.warnings.map((warning) => notice("warn", warning)));
    this.#drawPreview = () => update(this.preview, previewTable(answer, this.#pager));
    this.#drawPreview();
    this.preview.ariaBusy = "false";
  }

  /** The old preview goes, since it is about other settings. */
  #fail(error) {
    update(this.warnings, refusal(error, () => this.refresh()));
    update(this.preview, empty("There is no preview of these settings. ", button("Try again", () => this.refresh(), "small")));
    this.preview.ariaBusy = "false";
  }

  #draw() {
    const texts = this.typed.all();
    for (const { setting, control, about } of this.#fields) {
      const suggestion = this.#suggestions[setting.name];
      const unedited = textOf(setting, this.existing ? this.existing().collection.source?.[setting.name] : suggestion?.value);
      const text = texts[setting.name] ?? unedited;
      if (control.value !== text) control.value = text;
      const revert = () => {
        this.typed.set(setting.name, undefined);
        this.refresh();
        control.focus();
      };
      const differs = suggestion && text !== unedited;
      update(about,
        differs && ["Suggested: ", code(unedited || setting.unset), ". "],
        suggestion?.reason ?? setting.help,
        differs && [" ", button("Use the suggestion", revert, "small")]);
    }
  }
}
