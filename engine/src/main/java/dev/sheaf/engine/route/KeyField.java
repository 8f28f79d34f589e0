package dev.sheaf.engine.route;

import static dev.sheaf.engine.value.RawBson.ABSENT;

import dev.sheaf.engine.value.Collation;
import dev.sheaf.engine.value.Documents;
import dev.sheaf.engine.value.FieldPath;
import dev.sheaf.engine.value.KeyBuilder;
import dev.sheaf.engine.value.RawBson;
import dev.sheaf.engine.value.TypeRank;
import org.bson.BsonDocument;
import org.bson.BsonInt32;
import org.bson.BsonNull;
import org.bson.BsonString;
import org.bson.BsonType;
import org.bson.BsonValue;

/**
 * One field of a shard key or an index, and how its value is written into a key: in {@link
 * KeyBuilder}'s encoding, inverted if it descends, or as the number tag and eight bytes of hash.
 */
public record KeyField(FieldPath path, Encoding kind, Collation collation) {
  /** What {@link #locate} gives for a path that ends in an array or passes through one. */
  public static final int IN_ARRAY = -2;

  /** The length of a hashed field in a key. */
  public static final int HASH_BYTES = 1 + Long.BYTES;

  public static final KeyField ID = new KeyField(FieldPath.ID, Encoding.ASCENDING);

  /** How a field's values are ordered. */
  public enum Encoding {
    ASCENDING,
    DESCENDING,
    HASHED,
    /** Only in a text index's definition. Its entries have other fields. */
    TEXT,
    /** The id of a cell on the sphere, in a 2dsphere index. */
    SPHERE,
    /** The same on the plane, in a 2d index. */
    PLANE;

    /** As a key pattern has it. */
    BsonValue spelling() {
      return switch (this) {
        case ASCENDING -> new BsonInt32(1);
        case DESCENDING -> new BsonInt32(-1);
        case HASHED -> new BsonString("hashed");
        case TEXT -> new BsonString("text");
        case SPHERE -> new BsonString("2dsphere");
        case PLANE -> new BsonString("2d");
      };
    }
  }

  public KeyField(FieldPath path, Encoding kind) {
    this(path, kind, Collation.SIMPLE);
  }

  /** The same field for values that are collation keys already. */
  KeyField uncollated() {
    return new KeyField(path, kind);
  }

  public boolean hashed() {
    return kind == Encoding.HASHED;
  }

  public boolean isGeospatial() {
    return kind == Encoding.SPHERE || kind == Encoding.PLANE;
  }

  public boolean descending() {
    return kind == Encoding.DESCENDING;
  }

  /** The field's element in the document, {@link RawBson#ABSENT} or {@link #IN_ARRAY}. */
  public int locate(byte[] document) {
    int container = 0;
    for (int part = 0; ; part++) {
      int element = RawBson.find(document, container, path.bytes(part));
      if (element == ABSENT) return ABSENT;
      BsonType type = RawBson.typeOf(document, element);
      if (type == BsonType.ARRAY) return IN_ARRAY;
      if (part == path.length() - 1) return element;
      if (type != BsonType.DOCUMENT) return ABSENT;
      container = RawBson.valueOf(document, element);
    }
  }

  /** Writes an element of the document. One that is {@link RawBson#ABSENT} is written as null. */
  public void write(KeyBuilder key, byte[] document, int element) {
    if (element == ABSENT) {
      write(key, BsonNull.VALUE);
    } else if (!collation.isSimple()) {
      write(key, RawBson.decode(document, element));
    } else if (hashed()) {
      writeHash(key, ValueHash.of(document, element));
    } else {
      int start = key.length();
      key.value(document, RawBson.typeOf(document, element), RawBson.valueOf(document, element));
      if (descending()) key.invertFrom(start);
    }
  }

  public void write(KeyBuilder key, BsonValue value) {
    if (!collation.isSimple()) {
      uncollated().write(key, collation.keyOf(value));
    } else if (hashed()) {
      write(key, Documents.bytesOf(new BsonDocument("", value)), RawBson.first(0));
    } else {
      int start = key.length();
      key.value(value);
      if (descending()) key.invertFrom(start);
    }
  }

  static KeyBuilder writeHash(KeyBuilder key, long hash) {
    return key.put(TypeRank.NUMBER.tag()).signed(hash);
  }
}
