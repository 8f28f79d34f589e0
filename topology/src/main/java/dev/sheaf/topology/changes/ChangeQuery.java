package dev.sheaf.topology.changes;

import dev.sheaf.engine.filter.Filter;
import org.jspecify.annotations.Nullable;

/**
 * What a listener asks for.
 *
 * @param since the time to start at, or null for now. An event id to resume after goes before it.
 */
public record ChangeQuery(Filter filter, @Nullable Long since, @Nullable String lastEventId) {}
