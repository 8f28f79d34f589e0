package dev.sheaf.engine.value;

import org.bson.BsonType;

/** MongoDB's order of types. Values compare by rank first, and ranges stay within one rank. */
public enum TypeRank {
  MIN_KEY(-1),
  /** Never stored: it is the sort key of an empty array, which comes before null. */
  UNDEFINED(0),
  NULL(5),
  NUMBER(10),
  STRING(15),
  DOCUMENT(20),
  ARRAY(25),
  BINARY(30),
  OBJECT_ID(35),
  BOOLEAN(40),
  DATE(45),
  TIMESTAMP(47),
  REGEX(50),
  CODE(60),
  CODE_WITH_SCOPE(65),
  MAX_KEY(127);

  private final int canonical;

  TypeRank(int canonical) {
    this.canonical = canonical;
  }

  public static TypeRank of(BsonType type) {
    return switch (type) {
      case MIN_KEY -> MIN_KEY;
      case UNDEFINED -> UNDEFINED;
      case NULL -> NULL;
      case INT32, INT64, DOUBLE, DECIMAL128 -> NUMBER;
      case STRING -> STRING;
      case DOCUMENT -> DOCUMENT;
      case ARRAY -> ARRAY;
      case BINARY -> BINARY;
      case OBJECT_ID -> OBJECT_ID;
      case BOOLEAN -> BOOLEAN;
      case DATE_TIME -> DATE;
      case TIMESTAMP -> TIMESTAMP;
      case REGULAR_EXPRESSION -> REGEX;
      case JAVASCRIPT -> CODE;
      case JAVASCRIPT_WITH_SCOPE -> CODE_WITH_SCOPE;
      case MAX_KEY -> MAX_KEY;
      default -> throw new IllegalArgumentException("Sheaf holds no value of type " + type);
    };
  }

  /** MongoDB's canonical type number for the rank, which is an input to its shard key hash. */
  public int canonical() {
    return canonical;
  }

  /** The first byte of every encoded value of this rank. It is never 0x00 or 0xFF. */
  public byte tag() {
    return (byte) (canonical + 2);
  }
}
