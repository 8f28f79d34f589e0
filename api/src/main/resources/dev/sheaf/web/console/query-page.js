// Writes and runs a read.

import { readPath } from "./answer.js";
import { Catalog } from "./catalog.js";
import { completionsAt } from "./completion.js";
import { h, update } from "./dom.js";
import { draftOf, dropDraft, lastChoice, pastQueries, remember, saveDraft, STARTERS } from "./drafts.js";
import { Editor } from "./editor.js";
import { JsonError, stringify } from "./json.js";
import { currentKey } from "./key.js";
import { queryLink } from "./links.js";
import { Feed } from "./live.js";
import { formatted, readQuery, withCollection, writingStage } from "./query-text.js";
import { warningsFor } from "./query-warnings.js";
import { Results } from "./results.js";
import { code, empty, heading, notice } from "./widgets.js";

const FORMS = { request: "A request", filter: "A filter", pipeline: "A pipeline", call: "A call" };

export function queryPage(signal, asked) {
  const page = h("div", { class: "stack" });
  const catalog = new Catalog(signal);
  // It asks again only until the instance answers and there is something to query.
  const waiting = new AbortController();
  const names = new Feed(AbortSignal.any([signal, waiting.signal]), 2, () => catalog.loadNames());
  const placeholder = names.view((known) => {
    if (known.length === 0 && !asked.has("collection")) return empty("There is no collection to query yet.");
    waiting.abort();
    page.append(...new Workbench(catalog, asked, signal).parts);
    return null;
  });
  return [heading("Query"), placeholder, page];
}

class Workbench {
  #collection = h("select", { onchange: () => this.#chooseCollection() });
  #kind = h("select", { onchange: () => this.#chooseKind() }, [...STARTERS.keys()].map((kind) => h("option", {}, kind)));
  #history = h("select", { class: "history", "aria-label": "History", onchange: () => this.#recall() });
  #meaning = h("span", { class: "meaning" });
  #warnings = h("ul", { class: "warnings", "aria-label": "Warnings", "aria-live": "polite" });
  #message = h("div", { role: "alert" });
  #catalog;
  #editor;
  #results;
  #ranText = null;

  constructor(catalog, asked, signal) {
    this.#catalog = catalog;
    this.#editor = new Editor({
      complete: (text, caret) => completionsAt(text, caret, this.#chosen(), catalog),
      check: (text) => this.#check(text),
      onEdit: () => this.#edited(),
      onRun: () => this.#run(),
    }, signal);
    const look = { view: asked.get("view"), chart: asked.get("chart"), x: asked.get("x"), y: asked.getAll("y"), by: asked.get("by") };
    this.#results = new Results(signal, look, () => this.#editor.text === this.#ranText && this.#putInAddress());
    this.#collection.addEventListener("focus", () => this.#reloadNames());
    // Other tabs add to the history too.
    this.#history.addEventListener("focus", () => this.#keep());

    const last = lastChoice();
    this.#offer(asked.get("collection") ?? catalog.names.find((name) => name === last.collection) ?? catalog.names[0]);
    this.#kind.value = [asked.get("kind"), last.kind, "find"].find((kind) => STARTERS.has(kind));
    this.#load(asked.get("request") ?? (asked.has("collection") ? withCollection(this.#draft(), this.#collection.value) : this.#draft()));
    this.parts = [this.#form(), this.#results.element];
  }

  #form() {
    const button = (label, onclick) => h("button", { type: "button", onclick }, label);
    const onsubmit = (event) => {
      event.preventDefault();
      this.#run();
    };
    const onkeydown = (event) => {
      if (event.key === "Enter" && (event.ctrlKey || event.metaKey) && !event.defaultPrevented) onsubmit(event);
    };
    return h("form", { class: "card", "aria-label": "Query", onsubmit, onkeydown },
      h("div", { class: "toolbar" },
        h("label", { class: "query-choice" }, "Collection", this.#collection),
        h("label", { class: "query-choice" }, "Read", this.#kind),
        h("div", { class: "query-actions" },
          this.#history,
          button("Format", () => this.#format()),
          button("As curl", () => this.#withQuery((query) => h("p", { class: "notice plain command" }, code(curl(query))))),
          h("button", { class: "primary" }, "Run"))),
      this.#editor.element,
      h("div", { class: "editor-foot" }, this.#meaning, h("span", { class: "shortcuts" }, "Ctrl+Enter runs it. Ctrl+Space suggests.")),
      this.#warnings,
      this.#message);
  }

  #chosen() {
    return { collection: this.#collection.value, kind: this.#kind.value };
  }

  #typed() {
    return { ...this.#chosen(), request: this.#editor.text };
  }

  #draft() {
    return draftOf(this.#kind.value)?.request ?? STARTERS.get(this.#kind.value);
  }

  /** Lists the known collections, and selects this one even if it is not among them. */
  #offer(collection) {
    update(this.#collection, [...new Set([...this.#catalog.names, collection])].map((name) => h("option", { value: name }, name)));
    this.#collection.value = collection;
  }

  async #reloadNames() {
    const before = this.#catalog.names.join();
    // If the instance is away, the page says so already.
    const names = await this.#catalog.loadNames().catch(() => this.#catalog.names);
    if (names.join() === before) return;
    this.#offer(this.#collection.value);
    this.#editor.recheck();
  }

  #keep(past) {
    if (past) remember(past);
    const label = ({ collection, request }) => `${collection}: ${request.replace(/\s+/g, " ").slice(0, 80)}`;
    this.#history.replaceChildren(h("option", { value: "" }, "History"), ...pastQueries().map((each) => h("option", { value: JSON.stringify(each) }, label(each))));
  }

  /** Makes the text the draft of the chosen kind. The draft that makes way goes to the history. */
  #load(request) {
    const isTyped = ![request, STARTERS.get(this.#kind.value)].includes(this.#draft());
    this.#keep(isTyped && draftOf(this.#kind.value));
    if (request !== this.#editor.text) this.#editor.text = request;
    saveDraft(this.#typed());
  }

  /** The address no longer holds a request, or a reload would put that in place of the draft. */
  #edited() {
    saveDraft(this.#typed());
    if (location.hash !== "#/query") history.replaceState(null, "", "#/query");
    update(this.#message);
    this.#results.markEdited(this.#editor.text !== this.#ranText);
  }

  #startAfresh() {
    this.#results.clear();
    this.#edited();
    this.#editor.recheck();
  }

  #chooseCollection() {
    this.#editor.text = withCollection(this.#editor.text, this.#collection.value);
    this.#startAfresh();
  }

  #chooseKind() {
    this.#editor.text = this.#draft();
    this.#chooseCollection();
  }

  #recall() {
    const { collection, kind, request } = JSON.parse(this.#history.value);
    this.#offer(collection);
    this.#kind.value = kind;
    this.#load(request);
    this.#startAfresh();
  }

  /** Says how the text is read and what is doubtful in it, and gives the ranges to underline. */
  async #check(text) {
    let query;
    try {
      query = readQuery(text, this.#chosen());
    } catch (mistake) {
      if (!(mistake instanceof JsonError)) throw mistake;
      update(this.#meaning, "Not a whole query yet.");
      update(this.#warnings);
      return [{ from: Math.min(mistake.at, text.length), to: Math.min(mistake.at + 1, text.length), severity: "error", message: mistake.message }];
    }
    const warnings = warningsFor(query, await this.#catalog.rolesIn(query), this.#catalog.names);
    if (text !== this.#editor.text) return [];
    update(this.#meaning, `${FORMS[query.form]}: ${query.kind} on ${query.collection}.`);
    update(this.#warnings, warnings.map((warning) => this.#warningLine(warning, text)));
    return warnings.map(({ from, to, message }) => ({ from, to, message, severity: "warning" }));
  }

  #warningLine({ from, to, message, fix }, text) {
    const mend = () => text === this.#editor.text && this.#editor.replace(from, to, fix);
    return h("li", { class: "notice warn" }, h("span", {}, message), fix && h("button", { type: "button", class: "small", onclick: mend }, "Use ", code(fix)));
  }

  /** Acts on the query and shows what that gives, or says what is wrong with the text. The menus follow the text. */
  #withQuery(act) {
    try {
      const query = readQuery(this.#editor.text, this.#chosen());
      if (query.collection !== this.#collection.value) this.#offer(query.collection);
      if (query.kind !== this.#kind.value) {
        dropDraft(this.#kind.value);
        this.#kind.value = query.kind;
        this.#load(this.#editor.text);
      }
      saveDraft(this.#typed());
      update(this.#message, act(query));
    } catch (mistake) {
      if (!(mistake instanceof JsonError)) throw mistake;
      this.#results.clear();
      this.#editor.select(Math.min(mistake.at, this.#editor.text.length));
      update(this.#message, notice("bad", mistake.message));
    }
  }

  #run() {
    this.#withQuery((query) => {
      const writes = writingStage(query);
      if (writes) throw new JsonError(`${writes.value} writes, and this page only reads. Take it out to see the rows, or send the pipeline with “As curl”`, this.#editor.text, writes.from);
      this.#ranText = this.#editor.text;
      this.#keep(this.#typed());
      this.#putInAddress();
      this.#results.run(query);
      if (!this.#catalog.names.includes(query.collection)) this.#reloadNames();
    });
  }

  /** Formatting drops comments, so the text as it was goes to the history. */
  #format() {
    this.#withQuery((query) => {
      const hadRun = this.#editor.text === this.#ranText;
      this.#load(formatted(query));
      if (hadRun) this.#ranText = this.#editor.text;
    });
  }

  #putInAddress() {
    history.replaceState(null, "", queryLink([...Object.entries(this.#typed()), ...this.#results.look]));
  }
}

function curl(query) {
  const quoted = (text) => `'${text.replaceAll("'", "'\\''")}'`;
  const authorization = currentKey() ? ' -H "Authorization: Bearer $SHEAF_API_KEY"' : "";
  return `curl ${quoted(new URL(readPath(query), location.href).href)}${authorization} -d ${quoted(stringify(query.body.value))}`;
}
