// What has been typed into the editor, and what has been run. Both outlive the page, in this browser's storage.
// A tab also keeps its own copy of the drafts, or a reload would bring another tab's.

const STORED = "sheaf.drafts";
const MAX_HISTORY = 30;

const storedIn = (storage) => JSON.parse(storage.getItem(STORED) ?? "{}");

const load = () => ({ byKind: {}, history: [], ...storedIn(localStorage), ...storedIn(sessionStorage) });

/** When the storage is full, the oldest queries make room. A draft that alone is too large is not kept. */
function save(changes) {
  const drafts = { ...load(), ...changes };
  try {
    sessionStorage.setItem(STORED, JSON.stringify({ ...drafts, history: undefined }));
    localStorage.setItem(STORED, JSON.stringify(drafts));
  } catch {
    if (drafts.history.length > 0) save({ ...drafts, history: drafts.history.slice(0, -1) });
  }
}

/** The collection and the kind of read that were chosen last. */
export const lastChoice = () => load().choice ?? {};

/** Gives {collection, kind, request}, as the history holds them. */
export const draftOf = (kind) => load().byKind[kind];

export const saveDraft = ({ collection, kind, request }) =>
  save({ choice: { collection, kind }, byKind: { ...load().byKind, [kind]: { collection, kind, request } } });

export const dropDraft = (kind) => save({ byKind: { ...load().byKind, [kind]: undefined } });

/** The newest first. */
export const pastQueries = () => load().history;

export function remember(query) {
  const others = pastQueries().filter((past) => JSON.stringify(past) !== JSON.stringify(query));
  save({ history: [query, ...others].slice(0, MAX_HISTORY) });
}
