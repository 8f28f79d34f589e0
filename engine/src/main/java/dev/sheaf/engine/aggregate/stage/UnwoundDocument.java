package dev.sheaf.engine.aggregate.stage;

import dev.sheaf.engine.RowStream;
import dev.sheaf.engine.limit.DeadlineCheck;
import dev.sheaf.engine.value.Documents;
import dev.sheaf.engine.value.FieldPath;
import dev.sheaf.engine.value.KeyBuilder;
import java.util.List;
import java.util.Objects;
import java.util.stream.IntStream;
import org.bson.BsonArray;
import org.bson.BsonDocument;
import org.bson.BsonInt64;
import org.bson.BsonNull;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;

/**
 * What {@code $unwind} makes of one document. Its path goes through objects but not through arrays.
 */
public final class UnwoundDocument {
  private final Stage.Unwind stage;
  private final @Nullable BsonValue value;

  /** The document without its array, so that an item costs the same however many there are. */
  private final BsonDocument rest;

  public UnwoundDocument(Stage.Unwind stage, BsonDocument document) {
    this.stage = stage;
    this.value = valueIn(document, stage.path());
    this.rest =
        value instanceof BsonArray items
            ? Documents.withPath(document, stage.path(), items.isEmpty() ? null : BsonNull.VALUE)
            : document;
  }

  /** What the document has at the path, or null if that is missing. */
  public @Nullable BsonValue value() {
    return value;
  }

  /** The document for one item. An ordinal of -1 is for a value that has no items. */
  public BsonDocument at(int ordinal) {
    BsonDocument document =
        ordinal < 0
            ? rest
            : Documents.withPath(
                rest, stage.path(), Objects.requireNonNull(value).asArray().get(ordinal));
    FieldPath indexPath = stage.indexPath();
    if (indexPath == null) return document;
    return Documents.withPath(
        document, indexPath, ordinal < 0 ? BsonNull.VALUE : new BsonInt64(ordinal));
  }

  RowStream<PipelineRow> rows(byte[] position, KeyBuilder scratch, DeadlineCheck deadlineCheck) {
    deadlineCheck.step();
    if (!(value instanceof BsonArray items) || items.isEmpty()) {
      boolean isEmpty = value == null || value.isNull() || value.isArray();
      return isEmpty && !stage.preservesEmpty()
          ? () -> null
          : RowStream.of(List.of(new PipelineRow(position, at(-1))));
    }
    Iterable<Integer> ordinals = () -> IntStream.range(0, items.size()).iterator();
    return RowStream.of(ordinals)
        .map(
            ordinal -> {
              deadlineCheck.step();
              scratch.truncate(0).bytes(position).unsigned(ordinal, Integer.BYTES);
              return new PipelineRow(scratch.build(), at(ordinal));
            });
  }

  private static @Nullable BsonValue valueIn(BsonDocument document, FieldPath path) {
    BsonValue value = document;
    for (int part = 0; part < path.length(); part++) {
      if (!(value instanceof BsonDocument object)) return null;
      value = Documents.member(object, path, part);
    }
    return value;
  }
}
