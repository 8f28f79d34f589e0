// What has been typed into the editor, and what has been run. Both outlive the page, in this browser's storage.

const STORED = "sheaf.drafts";
const MAX_HISTORY = 30;

const load = () => ({ texts: {}, history: [], ...JSON.parse(localStorage.getItem(STORED) ?? "{}") });

/** When the storage is full, the oldest queries make room. A draft that alone is too large is not kept. */
function save(changes) {
  const drafts = { ...load(), ...changes };
  try {
    localStorage.setItem(STORED, JSON.stringify(drafts));
  } catch {
    if (drafts.history.length > 0) save({ ...drafts, history: drafts.history.slice(0, -1) });
  }
}

/** The collection and the kind of read that were chosen last. */
export const lastChoice = () => load().choice ?? {};

export const draftOf = (kind) => load().texts[kind];

export const saveDraft = ({ collection, kind, request }) =>
  save({ choice: { collection, kind }, texts: { ...load().texts, [kind]: request } });

export const dropDraft = (kind) => save({ texts: { ...load().texts, [kind]: undefined } });

/** The newest first. */
export const pastQueries = () => load().history;

export function remember(query) {
  const others = pastQueries().filter((past) => JSON.stringify(past) !== JSON.stringify(query));
  save({ history: [query, ...others].slice(0, MAX_HISTORY) });
}
