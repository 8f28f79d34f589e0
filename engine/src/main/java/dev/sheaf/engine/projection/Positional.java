package dev.sheaf.engine.projection;

import dev.sheaf.engine.ErrorCode;
import dev.sheaf.engine.Flaw;
import dev.sheaf.engine.Refusal;
import dev.sheaf.engine.limit.Deadline;
import dev.sheaf.engine.value.Documents;
import dev.sheaf.engine.value.FieldPath;
import java.util.List;
import java.util.OptionalInt;
import org.bson.BsonArray;
import org.bson.BsonDocument;
import org.bson.BsonValue;

/** {@code "a.$"}: narrows the first array on the path to the item that the filter matched. */
record Positional(FieldPath path, ItemFinder finder) {
  BsonDocument narrow(BsonDocument projected, BsonDocument original, Deadline deadline) {
    return narrow(projected, 0, finder.position(original, deadline));
  }

  private BsonDocument narrow(BsonDocument document, int part, OptionalInt position) {
    BsonValue value = part < path.length() ? Documents.member(document, path, part) : null;
    if (value instanceof BsonDocument inner) {
      return Documents.shallowCopy(document)
          .append(path.part(part), narrow(inner, part + 1, position));
    }
    if (!(value instanceof BsonArray array)) return document;
    if (position.isEmpty() || position.getAsInt() >= array.size()) {
      throw new Refusal(
              ErrorCode.INVALID_PROJECTION,
              "The filter matched no item for '%s.$'. Put a condition on that array in the filter."
                  .formatted(path))
          .because(Flaw.NO_MATCH);
    }
    return Documents.shallowCopy(document)
        .append(path.part(part), new BsonArray(List.of(array.get(position.getAsInt()))));
  }
}
