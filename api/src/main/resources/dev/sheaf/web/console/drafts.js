// What has been typed into the editor, and what has been run. Both outlive the page, in this browser's storage.
// A tab also keeps its own copy of the drafts, or a reload would bring another tab's. That copy goes when the tab closes,
// so a stored draft that another tab replaces moves to the history.

const STORED = "sheaf.drafts";
const MAX_HISTORY = 30;

/** Marks the drafts that this page stores. It is not kept in the tab's storage, which a duplicated tab would share. */
const WRITER = Math.random();

/** The text of each kind of read before anything is typed. */
export const STARTERS = new Map([
  ["find", '{\n  "filter": {},\n  "sort": {"_id": -1}\n}'],
  ["aggregate", '{\n  "pipeline": [\n    {"$match": {}},\n    {"$group": {"_id": null, "documents": {"$sum": 1}}}\n  ]\n}'],
  ["count", '{\n  "filter": {}\n}'],
  ["distinct", '{\n  "field": "_id",\n  "filter": {}\n}'],
]);

const storedIn = (storage) => JSON.parse(storage.getItem(STORED) ?? "{}");
const shared = () => ({ byKind: {}, history: [], ...storedIn(localStorage) });
const own = () => ({ ...shared(), history: undefined, ...storedIn(sessionStorage) });
const isSame = (a, b) => a.collection === b.collection && a.kind === b.kind && a.request === b.request;

/** When the storage is full, the oldest queries make room. A draft that alone is too large is not kept. */
function save(forTab, forAll) {
  try {
    sessionStorage.setItem(STORED, JSON.stringify(forTab));
    localStorage.setItem(STORED, JSON.stringify({ ...forAll, history: forAll.history.slice(0, MAX_HISTORY) }));
  } catch {
    if (forAll.history.length > 0) save(forTab, { ...forAll, history: forAll.history.slice(0, -1) });
  }
}

function setDraft(kind, draft, choice) {
  const { byKind, history } = shared();
  const stored = byKind[kind];
  // A draft that a page only shows is still its writer's.
  const isNew = stored?.request !== draft?.request;
  const marked = draft && { ...draft, writer: isNew ? WRITER : stored.writer };
  const isDisplaced = isNew && stored && stored.writer !== WRITER && stored.request !== STARTERS.get(kind);
  save(
    { choice, byKind: { ...own().byKind, [kind]: draft } },
    { choice, byKind: { ...byKind, [kind]: marked }, history: isDisplaced ? withDraft(history, stored) : history });
}

/** It takes the place of its own earlier text, or typing in two tabs by turns would fill the history. */
function withDraft(history, draft) {
  if (history.some((past) => isSame(past, draft))) return history;
  return [draft, ...history.filter(({ writer, kind }) => !writer || writer !== draft.writer || kind !== draft.kind)];
}

/** The collection and the kind of read that were chosen last. */
export const lastChoice = () => own().choice ?? {};

/** Gives {collection, kind, request}, as the history holds them. */
export const draftOf = (kind) => own().byKind[kind];

export const saveDraft = ({ collection, kind, request }) => setDraft(kind, { collection, kind, request }, { collection, kind });

export const dropDraft = (kind) => setDraft(kind, undefined, lastChoice());

/** The newest first. */
export const pastQueries = () => shared().history;

export function remember({ collection, kind, request }) {
  const query = { collection, kind, request };
  save(own(), { ...shared(), history: [query, ...pastQueries().filter((past) => !isSame(past, query))] });
}
