package dev.sheaf.engine.value;

import java.util.function.Consumer;
import org.bson.BsonDocument;
import org.bson.BsonType;
import org.bson.BsonValue;

/**
 * The values that {@code distinct} or a join finds at a path. An array at its end gives its items.
 */
public final class PathValues {
  private final FieldPath path;
  private final Consumer<BsonValue> found;

  private PathValues(FieldPath path, Consumer<BsonValue> found) {
    this.path = path;
    this.found = found;
  }

  public static void forEach(BsonDocument document, FieldPath path, Consumer<BsonValue> found) {
    new PathValues(path, found).follow(Documents.bytesOf(document), 0, 0);
  }

  private void follow(byte[] bson, int container, int part) {
    int element = RawBson.find(bson, container, path.bytes(part));
    if (element == RawBson.ABSENT) return;
    boolean isLast = part + 1 == path.length();
    boolean isArray = RawBson.typeOf(bson, element) == BsonType.ARRAY;
    if (!isArray || (!isLast && path.arrayIndex(part + 1) >= 0)) {
      reach(bson, element, part);
      return;
    }
    int item = RawBson.first(RawBson.valueOf(bson, element));
    for (; !RawBson.isEnd(bson, item); item = RawBson.next(bson, item)) reach(bson, item, part);
  }

  private void reach(byte[] bson, int element, int part) {
    if (part + 1 == path.length()) {
      found.accept(RawBson.decode(bson, element));
    } else if (RawBson.typeOf(bson, element).isContainer()) {
      follow(bson, RawBson.valueOf(bson, element), part + 1);
    }
  }
}
