package dev.sheaf.engine.value;

import java.util.Arrays;
import java.util.Iterator;
import java.util.Map;
import java.util.function.BiConsumer;
import java.util.function.BiFunction;
import org.bson.BsonBinaryWriter;
import org.bson.BsonDocument;
import org.bson.BsonValue;
import org.bson.RawBsonDocument;
import org.bson.codecs.BsonDocumentCodec;
import org.bson.codecs.EncoderContext;
import org.bson.io.BasicOutputBuffer;
import org.jspecify.annotations.Nullable;

/**
 * Works on a document whether it is a tree or a view of bytes. {@link RawBsonDocument}'s own {@code
 * get} and {@code entrySet} decode all that they pass, so paths that run per row use these.
 */
public final class Documents {
  /** The largest document that can be stored, as BSON, unless a flag lowers it. */
  public static final int MAX_BYTES = 4 << 20;

  /** The deepest nesting of a document or a query, which keeps recursion within the stack. */
  public static final int MAX_DEPTH = 100;

  private static final BsonDocumentCodec CODEC = new BsonDocumentCodec();
  private static final EncoderContext ENCODING = EncoderContext.builder().build();

  private Documents() {}

  /** The document's BSON, which must not be changed: it may be the document's own array. */
  public static byte[] bytesOf(BsonDocument document) {
    if (document instanceof RawBsonDocument raw) {
      byte[] bytes = raw.getBackingArray();
      int start = raw.getByteOffset();
      int length = raw.getByteLength();
      return length == bytes.length ? bytes : Arrays.copyOfRange(bytes, start, start + length);
    }
    BasicOutputBuffer buffer = new BasicOutputBuffer(256);
    CODEC.encode(new BsonBinaryWriter(buffer), document, ENCODING);
    return buffer.toByteArray();
  }

  /** A tree of the whole document, for one that is read many times or changed. */
  public static BsonDocument treeOf(byte[] bson) {
    return new RawBsonDocument(bson).decode(CODEC);
  }

  /** The member named by one part of a path, or null if it is missing. */
  public static @Nullable BsonValue member(BsonDocument document, FieldPath path, int part) {
    return MemberFinder.PLAIN.member(document, path, part);
  }

  /** The members in order, each decoded only when it is reached. */
  static Iterator<Map.Entry<String, BsonValue>> members(BsonDocument document) {
    if (!(document instanceof RawBsonDocument raw)) return document.entrySet().iterator();
    byte[] bson = raw.getBackingArray();
    return new Iterator<>() {
      private int element = RawBson.first(raw.getByteOffset());

      @Override
      public boolean hasNext() {
        return !RawBson.isEnd(bson, element);
      }

      @Override
      public Map.Entry<String, BsonValue> next() {
        int current = element;
        element = RawBson.next(bson, current);
        return Map.entry(RawBson.nameOf(bson, current), RawBson.decode(bson, current));
      }
    };
  }

  /** Visits the members in order. */
  public static void forEach(BsonDocument document, BiConsumer<String, BsonValue> action) {
    if (!(document instanceof RawBsonDocument raw)) {
      document.forEach(action);
      return;
    }
    byte[] bson = raw.getBackingArray();
    int element = RawBson.first(raw.getByteOffset());
    for (; !RawBson.isEnd(bson, element); element = RawBson.next(bson, element)) {
      action.accept(RawBson.nameOf(bson, element), RawBson.decode(bson, element));
    }
  }

  /** A copy whose own members can be changed; nested values are shared. */
  public static BsonDocument shallowCopy(BsonDocument document) {
    BsonDocument copy = new BsonDocument();
    forEach(document, copy::put);
    return copy;
  }

  /** A copy in which each member has the value that {@code change} makes of its name and value. */
  public static BsonDocument mapValues(
      BsonDocument document, BiFunction<String, BsonValue, BsonValue> change) {
    BsonDocument copy = new BsonDocument();
    forEach(document, (name, value) -> copy.put(name, change.apply(name, value)));
    return copy;
  }

  /**
   * A copy with the path set to the value, or removed if that is null. Any non-object on the way
   * becomes an object.
   */
  public static BsonDocument withPath(
      BsonDocument document, FieldPath path, @Nullable BsonValue value) {
    return withPath(document, path, 0, value);
  }

  private static BsonDocument withPath(
      BsonDocument document, FieldPath path, int part, @Nullable BsonValue value) {
    BsonDocument copy = shallowCopy(document);
    String name = path.part(part);
    if (part < path.length() - 1) {
      copy.put(
          name,
          withPath(
              copy.get(name) instanceof BsonDocument object ? object : new BsonDocument(),
              path,
              part + 1,
              value));
    } else if (value == null) {
      copy.remove(name);
    } else {
      copy.put(name, value);
    }
    return copy;
  }
}
