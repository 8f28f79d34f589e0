// Judges a candidate shard key, and reshards to it. Judging reads the whole collection, so it runs only when asked.

import { call, collectionPath } from "./api.js";
import { Changes } from "./change.js";
import { h, update } from "./dom.js";
import { count, key, percent } from "./format.js";
import { entries, stringify } from "./json.js";
import { keyShares } from "./load.js";
import { keyIn, Typed } from "./typed.js";
import { badge, button, card, empty, figures, notice } from "./widgets.js";

export function adviceCard(described, signal) {
  const { name, view } = described.data;
  const present = () => described.data.shardKey;
  const candidate = new Typed(`advice.${name}`).input("key", { value: stringify(present() ?? { _id: "hashed" }), required: true });
  const changes = new Changes(signal, () => described.refresh());
  const prompt = () => empty("See how a key would spread these documents and their recent traffic.");
  const result = h("div", { class: "stack", role: "status" }, prompt());
  let underWay = null;

  // A verdict is about one candidate, so it goes when another is typed.
  candidate.oninput = () => {
    underWay?.abort();
    update(result, prompt());
  };

  // The button is never disabled, since it would lose the focus.
  async function analyze(event) {
    event.preventDefault();
    underWay?.abort();
    const mine = (underWay = new AbortController());
    update(result, empty("Analyzing…"));
    try {
      const shardKey = keyIn(candidate.value);
      const advice = await call("POST", `${collectionPath(name)}/analyze`, { body: { shardKey }, signal: AbortSignal.any([signal, mine.signal]) });
      // The present key is offered too if it is good and ranged, since a reshard then divides the documents evenly.
      const canChange = !view && (key(shardKey) !== key(present() ?? {}) || (advice.verdict === "good" && entries(shardKey)[0][1] !== "hashed"));
      update(result, verdict(advice), canChange && h("div", {}, button("Reshard to this key", () => reshard(shardKey, advice))));
    } catch (error) {
      if (!mine.signal.aborted) update(result, notice("bad", error.message));
    }
  }

  const reshard = (shardKey, advice) =>
    changes.make({
      question: `${advice.verdict === "good" ? "" : "This key is judged poor. "}Reshard ${name} by ${key(shardKey)}? ` +
        "The collection stays in use, but takes twice its disk until the copy is done. Open cursors then expire.",
      doing: "Resharding",
      send: () => call("POST", `${collectionPath(name)}/reshard`, { body: { shardKey } }),
      done: () => {
        update(result, prompt());
        return `The shard key is now ${key(shardKey)}.`;
      },
    });

  const form = h("form", { class: "toolbar", onsubmit: analyze }, h("label", { class: "grow" }, "Candidate key", candidate), h("button", {}, "Analyze"));
  return card("Key advice", form, result, changes.outcome);
}

const verdict = (advice) => [
  figures(
    ["Verdict", badge(advice.verdict === "good" ? "good" : "bad", advice.verdict)],
    ["Distinct keys", count(advice.cardinality)],
    ["Monotonic", advice.monotonic ? "yes" : "no"],
    ["Targeted reads", percent(advice.targetedReads)],
    ["Key changes", percent(advice.keyChanges)]),
  h("ul", {}, advice.reasons.map((reason) => h("li", {}, reason))),
  advice.mostCommon.length > 0 && keyShares("Most common keys", "Share of documents", advice.mostCommon.slice(0, 5)),
];
