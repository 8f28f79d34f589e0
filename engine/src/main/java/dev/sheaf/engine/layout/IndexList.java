package dev.sheaf.engine.layout;

import dev.sheaf.engine.ErrorCode;
import dev.sheaf.engine.Refusal;
import dev.sheaf.engine.index.IndexSpec;
import dev.sheaf.engine.route.KeyPattern;
import dev.sheaf.engine.route.ShardKey;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Stream;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;

/**
 * A collection's indexes in the order of their ids, and the rules for changing them.
 *
 * @param partition the collection's time partitioning, or null if it has none
 */
record IndexList(List<IndexSpec> all, int nextId, @Nullable TimePartition partition) {
  /** MongoDB's limit, which bounds the work of one write. */
  private static final int MAX_INDEXES = 64;

  static IndexList builtIn(ShardKey key, boolean unique, @Nullable TimePartition partition) {
    boolean needsOwn = key.sharded() && !key.pattern().equals(KeyPattern.ID);
    List<IndexSpec> all = new ArrayList<>(List.of(IndexSpec.ID));
    if (needsOwn) all.add(IndexSpec.of(key, unique));
    if (partition != null) all.add(partition.index());
    return new IndexList(List.copyOf(all), IndexSpec.FIRST_FREE_ID, partition);
  }

  List<IndexSpec> listed() {
    return all.stream().filter(IndexSpec::listed).toList();
  }

  /** The index that a definition asks for: one that is here already, or a new one. */
  IndexSpec resolve(BsonValue definition, ShardKey shardKey) {
    IndexSpec asked = IndexSpec.parse(nextId, definition);
    asked.checkEnforceable(shardKey);
    for (IndexSpec index : listed()) {
      boolean sameName = index.name().equals(asked.name());
      boolean sameRule =
          index.key().equals(asked.key())
              && (index.unique() == asked.unique() || index.equals(IndexSpec.ID))
              && index.options().holdSameAs(asked.options());
      boolean bothText = index.options().text() != null && asked.options().text() != null;
      if (sameName
          && sameRule
          && index.hidden() == asked.hidden()
          && index.options().equals(asked.options())) {
        return index;
      }
      if (sameName || sameRule || bothText) {
        String cure =
            bothText
                ? "A collection has one text index: drop that one first."
                : sameRule
                    ? "Use that one; PATCH hides or shows it."
                    : "Give the new one another 'name'.";
        throw new Refusal(
            ErrorCode.INDEX_CONFLICT,
            "The collection already has the index %s. %s"
                .formatted(index.describe().toJson(), cure));
      }
    }
    if (listed().size() >= MAX_INDEXES) {
      throw new Refusal(
          ErrorCode.TOO_MANY_INDEXES,
          "A collection can have %d indexes at most. Drop one first.".formatted(MAX_INDEXES));
    }
    return asked;
  }

  IndexSpec named(String name) {
    return listed().stream()
        .filter(index -> index.name().equals(name))
        .findFirst()
        .orElseThrow(
            () ->
                new Refusal(
                    ErrorCode.INDEX_NOT_FOUND,
                    "The collection has no index '%s'. It has: %s."
                        .formatted(name, listed().stream().map(IndexSpec::name).toList())));
  }

  /**
   * The named index, unless it is built in. {@code changed} is the refusal's verb, such as
   * "dropped".
   */
  IndexSpec optional(String name, String changed) {
    IndexSpec index = named(name);
    if (index.builtIn()) {
      throw new Refusal(
          ErrorCode.INDEX_REQUIRED,
          ("The index '%s' cannot be %s, since documents are found by their _id and shard key."
                  + " Only indexes that were added can be.")
              .formatted(name, changed));
    }
    return index;
  }

  /** Adds the index, or replaces the one with its id. */
  IndexList with(IndexSpec index) {
    return new IndexList(
        Stream.concat(without(index).all.stream(), Stream.of(index))
            .sorted(Comparator.comparingInt(IndexSpec::id))
            .toList(),
        Math.max(nextId, index.id() + 1),
        partition);
  }

  IndexList without(IndexSpec index) {
    return new IndexList(
        all.stream().filter(each -> each.id() != index.id()).toList(), nextId, partition);
  }
}
