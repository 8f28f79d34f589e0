package dev.sheaf.topology.write;

import dev.sheaf.engine.ErrorCode;
import dev.sheaf.engine.Refusal;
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
    CheckedUpdate update = checkSorted(collection, request);
    if (!update.multi() && !update.bound().order().isEmpty()) {
      throw new Refusal(
          ErrorCode.INVALID_FILTER,
          "A write of one document takes any match, not the nearest. Use findAndModify with $near.");
    }
    return update;
  }

  /** The same for a write that takes its matches in order. */
  CheckedUpdate checkSorted(String collection, WriteRequest request) {
    return request instanceof WriteRequest.UpdateRequest update
        ? CheckedUpdate.update(layout(collection), update, this)
        : CheckedUpdate.delete(layout(collection), (WriteRequest.DeleteRequest) request, this);
  }
}
