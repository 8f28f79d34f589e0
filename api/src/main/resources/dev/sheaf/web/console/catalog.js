// What the editor knows of the cluster's collections: their names, and a sample of the fields of those that a query reads.

import { collectionPath, get } from "./api.js";
import { rolesIn } from "./query-roles.js";
import { Shape } from "./shape.js";

/** A sample costs the shards a scan, so typing reuses one for this long. */
const SAMPLE_MILLIS = 60_000;

/** Without a sample the console only helps less, so a failure is not shown. */
export const sampledShape = (name, signal) => get(`${collectionPath(name)}/fields`, signal).then((sample) => Shape.sampled(name, sample), () => Shape.ANY);

export class Catalog {
  names = [];
  #signal;
  #samples = new Map();

  constructor(signal) {
    this.#signal = signal;
  }

  async loadNames() {
    this.names = (await get("v1/collections", this.#signal)).collections.map(({ name }) => name);
    return this.names;
  }

  /** The roles in the query, once the collections that it reads have been sampled. */
  async rolesIn(query) {
    const read = new Set();
    rolesIn(query, (name) => {
      read.add(name);
      return Shape.ANY;
    });
    const known = [...read].filter((name) => this.names.includes(name));
    const shapes = new Map(await Promise.all(known.map(async (name) => [name, await this.#shapeOf(name)])));
    return rolesIn(query, (name) => shapes.get(name) ?? Shape.ANY);
  }

  #shapeOf(name) {
    if (!(this.#samples.get(name)?.until > Date.now())) {
      this.#samples.set(name, { shape: sampledShape(name, this.#signal), until: Date.now() + SAMPLE_MILLIS });
    }
    return this.#samples.get(name).shape;
  }
}
