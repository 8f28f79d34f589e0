// Calls the instance that served this page. Paths are relative, so a proxy may put it under any prefix.

import { parse, stringify } from "./json.js";
import { askForKey, currentKey } from "./key.js";

/** Resolves to the answer, or rejects with an error whose message is fit to show. A refusal also has its `status` and `code`. */
export async function call(method, path, { body, signal } = {}) {
  for (;;) {
    const key = currentKey();
    const headers = key ? { Authorization: `Bearer ${key}` } : {};
    const { status, text } = await send(path, { method, headers, signal, body: body && stringify(body) });
    if (status !== 401) return answerIn(status, text);
    if (key === currentKey()) await askForKey();
  }
}

/** A browser opens six connections to a site. Some stay free for the heartbeat and for changes, even while a shard is away. */
const MAX_GETS = 4;
const waitingGets = [];
let gets = 0;

export async function get(path, signal) {
  if (gets < MAX_GETS) gets++;
  else await new Promise((resolve) => waitingGets.push(resolve));
  try {
    return await call("GET", path, { signal });
  } finally {
    if (waitingGets.length > 0) waitingGets.shift()();
    else gets--;
  }
}

export const collectionPath = (name) => `v1/collections/${encodeURIComponent(name)}`;

async function send(path, request) {
  try {
    const response = await fetch(path, { ...request, cache: "no-store" });
    return { status: response.status, text: await response.text() };
  } catch {
    throw new Error(request.signal?.reason?.name === "AbortError" ? "Stopped." : `The instance at ${location.host} does not answer.`);
  }
}

function answerIn(status, text) {
  let answer;
  try {
    answer = parse(text);
  } catch {
    throw new Error(`The answer, with status ${status}, is not Sheaf's. A proxy may be in the way.`);
  }
  if (status >= 300) throw Object.assign(new Error(answer.detail ?? `The request failed with status ${status}.`), { status, code: answer.code });
  return answer;
}
