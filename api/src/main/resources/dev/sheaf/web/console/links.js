// The addresses of the pages.

export const collectionLink = (name) => `#/collections?${new URLSearchParams({ name })}`;

/** The settings for a new collection on this topic. Without a name, the list of topics. */
export const topicLink = (topic) => `#/collections?${new URLSearchParams({ topic })}`;

/** Takes the collection, and perhaps the kind of read and the request's text. */
export const queryLink = (query) => `#/query?${new URLSearchParams(query)}`;
