// The answer to one read. Its documents are fetched as they are needed, all through one cursor, so that the table, the chart
// and the CSV file show the same rows.

import { call, collectionPath } from "./api.js";
import { compact, entries, fromEntries } from "./json.js";

const MAX_PAGE_SIZE = 10_000;

/** The rows are all held in the tab's memory. */
export const MAX_MEGABYTES = 100;

export const readPath = ({ collection, kind }) => `${collectionPath(collection)}/${kind}`;

export class Answer {
  /** The first page, which has the plan, and a count's number. Null until it has come. */
  first = null;
  /** The documents so far. Each value of a distinct is one document. */
  rows = [];
  /** The shards that any page lacked. */
  missingShards = new Set();
  #cursor = null;
  #chars = 0;

  constructor(query) {
    this.query = query;
  }

  get isWhole() {
    return this.first !== null && !this.#cursor;
  }

  get isFull() {
    return this.#chars > MAX_MEGABYTES * 1e6;
  }

  /** Whether load() would fetch anything. */
  lacks(wanted) {
    return this.first === null || (this.rows.length < wanted && !this.isWhole && !this.isFull);
  }

  /** Fetches until there are so many rows, and calls `onPage` after each request. */
  async load(wanted, signal, onPage) {
    while (this.lacks(wanted)) {
      const page = await call("POST", readPath(this.query), { body: this.#next(wanted), signal });
      const rows = page.documents ?? page.values?.map((value) => ({ value })) ?? [];
      this.first ??= page;
      this.rows = this.rows.concat(rows);
      this.#cursor = page.cursor;
      this.#chars += compact(rows).length;
      page.meta.missingShards?.forEach((shard) => this.missingShards.add(shard));
      onPage();
    }
  }

  #next(wanted) {
    const request = entries(this.query.body.value);
    const paging = ["find", "aggregate"].includes(this.query.kind) ? [["pageSize", Math.min(wanted - this.rows.length, MAX_PAGE_SIZE)]] : [];
    return fromEntries(this.first ? [...request, ...paging, ["cursor", this.#cursor]] : [["explain", true], ...paging, ...request]);
  }
}
