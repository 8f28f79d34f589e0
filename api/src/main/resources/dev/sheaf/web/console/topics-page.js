// From a topic to a new collection: the list of topics, and the settings for one of them.

import { call, collectionPath, get } from "./api.js";
import { Changes, needsAnotherKey, refusal } from "./change.js";
import { h } from "./dom.js";
import { collectionLink, topicLink } from "./links.js";
import { Feed } from "./live.js";
import { SourceForm } from "./source-form.js";
import { Typed } from "./typed.js";
import { card, code, empty, heading, listTable, muted, Pager } from "./widgets.js";

export const topicsPage = (signal, asked) => (asked.get("topic") ? settingsPage(signal, asked.get("topic")) : choicePage(signal));

function choicePage(signal) {
  const search = h("input", { type: "search", placeholder: "Filter by name", "aria-label": "Filter by name" });
  const feed = new Feed(signal, 5, () =>
    get("v1/topics", signal).catch((error) => (needsAnotherKey(error) ? { refused: error } : Promise.reject(error))));
  const pager = new Pager(20, () => feed.redraw());
  search.oninput = () => feed.redraw();
  const draw = ({ topics, refused }) => {
    if (refused) return refusal(refused, () => feed.refresh());
    if (topics.length === 0) return empty("Kafka has no topic to read yet. ", code("sheaf produce"), " makes one from a file.");
    const found = topics.filter(({ name }) => name.toLowerCase().includes(search.value.trim().toLowerCase()));
    return found.length > 0 ? pager.show(found, topicTable) : empty("No topic has such a name.");
  };
  return [
    heading("New collection", h("span", { class: "end" }, search)),
    h("p", { class: "muted" }, "Pick the Kafka topic to read. You will see its first records before anything is created."),
    card("Topics", feed.view(draw)),
  ];
}

const topicTable = (topics) =>
  listTable("Topics", [
    ["Topic", ({ name }) => h("a", { href: topicLink(name) }, name), "wrap"],
    ["Feeds", ({ collections }) => (collections.length > 0 ? collections.map(fedLink) : muted("no collection")), "wrap"],
  ], topics, ({ name }) => name);

const fedLink = (name, position) => [position > 0 && ", ", h("a", { href: collectionLink(name) }, name)];

function settingsPage(signal, topic) {
  const typed = new Typed(`topic.${topic}`);
  const form = new SourceForm(signal, topic, typed);
  const name = typed.input("name", { value: topic, required: true, pattern: ".*\\S.*" });
  const changes = new Changes(signal);

  function create(event) {
    event.preventDefault();
    const chosen = name.value.trim();
    changes.make({
      doing: "Creating",
      send: async () => call("PUT", collectionPath(chosen), { body: await form.definition() }),
      done: () => {
        typed.clear();
        location.hash = collectionLink(chosen);
      },
    });
  }

  form.refresh();
  return [
    heading("New collection", h("a", { class: "button end", href: topicLink("") }, "Pick another topic")),
    h("p", {}, muted("Fed by the topic "), code(topic)),
    card("Settings", form.settings, form.warnings,
      h("form", { class: "toolbar", onsubmit: create },
        h("label", { class: "grow" }, "Name", name),
        h("button", { class: "primary" }, "Create collection")),
      changes.outcome),
    card("Preview", form.preview),
  ];
}
