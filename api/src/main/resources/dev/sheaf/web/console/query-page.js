// Writes and runs a read. The request is the body that curl would send.

import { collectionPath, get } from "./api.js";
import { h, update } from "./dom.js";
import { draftOf, lastChoice, pastQueries, remember, saveDraft } from "./drafts.js";
import { Editor } from "./editor.js";
import { pretty, stringify } from "./json.js";
import { currentKey } from "./key.js";
import { queryLink } from "./links.js";
import { Feed } from "./live.js";
import { Results } from "./results.js";
import { code, empty, heading, muted, notice } from "./widgets.js";

const STARTERS = new Map([
  ["find", '{\n  "filter": {},\n  "sort": {"_id": -1}\n}'],
  ["aggregate", '{\n  "pipeline": [\n    {"$match": {}},\n    {"$group": {"_id": null, "documents": {"$sum": 1}}}\n  ]\n}'],
  ["count", '{\n  "filter": {}\n}'],
  ["distinct", '{\n  "field": "_id",\n  "filter": {}\n}'],
]);

export function queryPage(signal, asked) {
  const page = h("div", { class: "stack" });
  const names = new Feed(signal, 5, async () => (await get("v1/collections", signal)).collections.map(({ name }) => name));
  // The editor is built once, so that no refresh touches what is being typed.
  const placeholder = names.view((known) => {
    const offered = [...new Set([...known, ...asked.getAll("collection")])];
    if (offered.length > 0 && !page.hasChildNodes()) page.append(...workbench(offered, asked, signal));
    return !page.hasChildNodes() && empty("There is no collection to query yet.");
  });
  return [heading("Query"), placeholder, page];
}

function workbench(names, asked, signal) {
  const collection = choice(names, asked.get("collection") ?? lastChoice().collection);
  const kind = choice([...STARTERS.keys()], asked.get("kind") ?? lastChoice().kind);
  const past = h("select", { class: "history", "aria-label": "History" });
  const editor = new Editor();
  const message = h("div", { role: "alert" });
  const results = new Results(signal);
  const path = () => `${collectionPath(collection.value)}/${kind.value}`;
  const query = () => ({ collection: collection.value, kind: kind.value, request: editor.text });
  const draft = () => draftOf(kind.value) ?? STARTERS.get(kind.value);
  let ranText = null;

  function keep(kept) {
    if (kept) remember(kept);
    const label = ({ collection, request }) => `${collection}: ${request.replace(/\s+/g, " ").slice(0, 80)}`;
    past.replaceChildren(h("option", { value: "" }, "History"),
      ...pastQueries().map((each) => h("option", { value: JSON.stringify(each) }, label(each))));
  }

  /** The draft that makes way goes to the history. */
  function load(request) {
    const isTyped = ![request, STARTERS.get(kind.value)].includes(draft());
    keep(isTyped && { ...query(), request: draft() });
    editor.text = request;
    saveDraft(query());
  }

  /** The address no longer holds a request, or a reload would put that in place of the draft. */
  function edited() {
    saveDraft(query());
    if (location.hash.includes("request=")) history.replaceState(null, "", "#/query");
    results.markEdited(editor.text !== ranText);
  }

  function chosen() {
    history.replaceState(null, "", "#/query");
    results.clear();
    edited();
  }

  load(asked.get("request") ?? draft());
  editor.element.addEventListener("input", edited);
  collection.onchange = chosen;
  kind.onchange = () => {
    editor.text = draft();
    chosen();
  };
  past.onchange = () => {
    const picked = JSON.parse(past.value);
    if (names.includes(picked.collection)) collection.value = picked.collection;
    kind.value = picked.kind;
    load(picked.request);
    chosen();
  };

  /** Makes a handler that acts on the request, or says what is wrong with it. */
  const withRequest = (act) => (event) => {
    event.preventDefault();
    try {
      update(message, act(editor.read()));
    } catch (mistake) {
      results.clear();
      update(message, notice("bad", mistake.message));
    }
  };
  const run = withRequest((request) => {
    ranText = editor.text;
    keep(query());
    history.replaceState(null, "", queryLink(query()));
    results.run(path(), request);
  });
  const format = withRequest((request) => {
    editor.text = pretty(request);
    saveDraft(query());
  });
  const showCurl = withRequest((request) => h("p", { class: "notice plain command" }, code(curl(path(), request))));

  const onkeydown = (event) => {
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) run(event);
  };
  const form = h("form", { class: "card", "aria-label": "Query", onsubmit: run, onkeydown },
    h("div", { class: "toolbar" },
      h("label", {}, "Collection", collection),
      h("label", {}, "Read", kind),
      h("span", { class: "end" }, muted("Ctrl+Enter runs it")),
      past,
      h("button", { type: "button", onclick: format }, "Format"),
      h("button", { type: "button", onclick: showCurl }, "As curl"),
      h("button", { class: "primary" }, "Run")),
    editor.element,
    message);
  return [form, results.element];
}

const choice = (options, chosen) =>
  h("select", {}, options.map((value) => h("option", { value, selected: value === chosen }, value)));

function curl(path, request) {
  const quoted = (text) => `'${text.replaceAll("'", "'\\''")}'`;
  const authorization = currentKey() ? ' -H "Authorization: Bearer $SHEAF_API_KEY"' : "";
  return `curl ${quoted(new URL(path, location.href).href)}${authorization} -d ${quoted(stringify(request))}`;
}
