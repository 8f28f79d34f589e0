// Draws a pipeline's plan from top to bottom, as its rows flow: each step with its time, and each link with its rows.

import { h } from "./dom.js";
import { millis, most, percent, plural, sum } from "./format.js";
import { badge, muted } from "./widgets.js";

const EXCHANGES = { gather: "gathered on the router", repartition: "shared out among the instances" };

/** `nodes` is the plan's `tree`, in which each node comes after its inputs. */
export function planTree(nodes, collection) {
  const byId = new Map(nodes.map((node) => [node.id, node]));
  const total = sum(nodes, "tookMs");
  const longest = most(nodes, "tookMs");
  const slowest = nodes.length > 1 && longest > 0 && nodes.find((node) => Number(node.tookMs) === longest);

  /** The node and all that lead to it. A facet's branches part from one node, which is where each of their chains ends. */
  function ancestry(last, end) {
    const chain = [];
    for (let node = last; node && node !== end; node = inputOf(node)) chain.unshift(node);
    return chain;
  }

  function inputOf(node) {
    if (node.node !== "facet") return byId.get(node.inputs[0]);
    const chains = node.inputs.map((id) => ancestry(byId.get(id)));
    return chains[0].findLast((each) => chains.every((chain) => chain.includes(each)));
  }

  const isOnRouter = (node) => (node.exchange ? node.exchange === "gather" : getsRowsOnRouter(node));
  const getsRowsOnRouter = ({ inputs }) => inputs.length > 0 && inputs.every((id) => isOnRouter(byId.get(id)));

  /** The plan also says "gather" of rows that are on the router already, though none of them moves. */
  const exchangeAt = (node) => (node.exchange === "gather" && getsRowsOnRouter(node) ? null : node.exchange);

  function draw(chain) {
    return h("ol", {}, chain.map((node) =>
      h("li", {},
        node.node === "facet" && node.inputs.length > 1 && branches(node),
        step(node, collection, { exchange: exchangeAt(node), share: total > 0 ? node.tookMs / total : 0, isSlowest: node === slowest }),
        h("div", { class: "flow" }, plural(node.rows, "row")))));
  }

  const branches = (facet) => h("div", { class: "branches" }, facet.inputs.map((id) => draw(ancestry(byId.get(id), inputOf(facet)))));

  return h("div", { class: "plan-tree", role: "group", "aria-label": "Steps" },
    draw(ancestry(nodes.at(-1))),
    muted("Times are summed over all threads and instances."));
}

function step({ node, stage, strategy, reason, tookMs, fallbacks = [] }, collection, { exchange, share, isSlowest }) {
  const [, other] = (node === "join" && /"from": ?"([^"]+)"/.exec(stage)) || [];
  return h("div", { class: "step-row" },
    h("div", { class: exchange ? "step exchange" : "step" },
      h("div", { class: "step-title" },
        h("strong", {}, node === "scan" ? `scan ${collection}` : node),
        strategy && badge("plain", strategy),
        exchange && badge("plain", EXCHANGES[exchange] ?? exchange),
        h("span", { class: isSlowest ? "step-time slowest" : "step-time", style: `--share: ${share}` },
          h("span", {}, isSlowest && "most time: ", millis(tookMs), " ", muted(percent(Math.round(share * 100) / 100))), h("span", { class: "track" }))),
      stage && h("code", { title: stage }, stage),
      reason && h("p", { class: "muted" }, reason),
      fallbacks.length > 0 && h("p", { class: "muted" }, `Worked out value by value: ${fallbacks.join(", ")}`)),
    ["join", "union"].includes(node) && h("div", { class: "other-side" }, other ?? "other rows"));
}
