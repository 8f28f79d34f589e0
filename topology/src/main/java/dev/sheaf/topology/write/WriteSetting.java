package dev.sheaf.topology.write;

import dev.sheaf.engine.layout.CollectionLayout;
import dev.sheaf.engine.value.DocumentLimit;
import java.util.function.Function;

/** What a write is checked against. {@code nowMillis} is its {@code $$NOW}. */
record WriteSetting(
    Function<String, CollectionLayout> layouts, DocumentLimit documentLimit, long nowMillis) {
  CollectionLayout layout(String collection) {
    return layouts.apply(collection);
  }

  /** {@code request} is an update or a delete. */
  CheckedUpdate check(String collection, WriteRequest request) {
    return request instanceof WriteRequest.UpdateRequest update
        ? CheckedUpdate.update(layout(collection), update, this)
        : CheckedUpdate.delete(layout(collection), (WriteRequest.DeleteRequest) request, this);
  }
}
