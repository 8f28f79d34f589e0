// A collection's indexes, and the means to build and drop one.

import { call, collectionPath } from "./api.js";
import { sampledShape } from "./catalog.js";
import { Changes } from "./change.js";
import { h } from "./dom.js";
import { key } from "./format.js";
import { entries } from "./json.js";
import { missingField } from "./query-warnings.js";
import { keyIn, Typed } from "./typed.js";
import { badge, button, card, code, listTable, muted } from "./widgets.js";

export function indexesCard(described, signal) {
  const { name } = described.data;
  const path = `${collectionPath(name)}/indexes`;
  const changes = new Changes(signal, () => described.refresh());
  const typed = new Typed(`index.${name}`);
  const fields = typed.input("key", { placeholder: "status, created_at: -1", required: true });
  const unique = h("input", { type: "checkbox", checked: typed.all().unique, onchange: () => typed.set("unique", unique.checked) });

  /** It only asks, since the field may be rare or yet to come. The server judges a name with a $. */
  async function questionAbout(indexKey) {
    const shape = await sampledShape(name, signal);
    const doubts = entries(indexKey).flatMap(([field]) => (field.includes("$") ? [] : (missingField(field, shape, "")?.[0] ?? [])));
    return doubts.length > 0 && [...doubts, "Build the index anyway?"].join("\n");
  }

  function build(event) {
    event.preventDefault();
    const [asked, isUnique] = [fields.value, unique.checked];
    changes.make({
      check: () => questionAbout(keyIn(asked)),
      doing: "Building",
      send: () => call("POST", path, { body: { key: keyIn(asked), unique: isUnique } }),
      done: () => {
        // The next key may have been typed during a long build.
        if (fields.value === asked) {
          typed.clear();
          [fields.value, unique.checked] = ["", false];
        }
        return "The index is built.";
      },
    });
  }

  const drop = (index) =>
    changes.make({
      question: `Drop the index ${index.name}? Queries that use it may be slower${index.unique ? ", and duplicates will be let in" : ""}.`,
      doing: "Dropping",
      send: () => call("DELETE", `${path}/${encodeURIComponent(index.name)}`),
      done: () => `The index ${index.name} is dropped.`,
    });

  return card("Indexes",
    described.view((collection) => indexTable(collection, drop)),
    h("form", { class: "toolbar", onsubmit: build },
      h("label", { class: "grow" }, "Index key", fields),
      h("label", {}, unique, "Unique"),
      h("button", {}, "Build index")),
    changes.outcome);
}

function indexTable({ indexes, shardKey }, drop) {
  const marks = (index) => [index.unique && badge("plain", "unique"), index.hidden && badge("warn", "hidden")];
  const isBuiltIn = (index) => index.name === "_id_" || index === indexes.find((each) => shardKey && key(each.key) === key(shardKey));
  return listTable("Indexes", [
    ["Name", (index) => [index.name, " ", marks(index)], "wrap"],
    ["Key", (index) => code(key(index.key)), "wrap"],
    ["Action", (index) => (isBuiltIn(index) ? muted("built in") : button("Drop", () => drop(index), "small")), "number"],
  ], indexes, (index) => index.name);
}
