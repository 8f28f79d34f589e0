package dev.sheaf.engine.value;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.sheaf.engine.ErrorCode;
import dev.sheaf.engine.Refusal;
import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import java.util.Arrays;
import java.util.HashSet;
import java.util.Set;
import java.util.stream.Collectors;
import org.bson.BsonBinarySubType;
import org.bson.BsonString;
import org.bson.BsonType;
import org.jspecify.annotations.Nullable;

/**
 * Checks that bytes are a document that Sheaf can store, before anything else reads them. The rest
 * of the engine reads BSON in place, and trusts its lengths, types and text.
 */
public final class DocumentValidator {
  /** The smallest document or array: its length and its end. */
  private static final int EMPTY_BYTES = 5;

  /** Up to this many names in an object are compared one by one, which beats a set. */
  private static final int FEW_NAMES = 24;

  private final byte[] bson;

  /** Where the first few members of every open object start, outermost first. */
  private int[] members = new int[2 * FEW_NAMES];

  private int memberCount;

  private DocumentValidator(byte[] bson) {
    this.bson = bson;
  }

  /** Refuses malformed BSON, a type that Sheaf does not hold, a repeated field and deep nesting. */
  public static void check(byte[] bson) {
    if (new DocumentValidator(bson).container(0, bson.length, true, 1) != bson.length) {
      throw malformed("more bytes follow its end");
    }
  }

  /** This and the other readers stay below {@code limit}, and return where their value ends. */
  private int container(int start, int limit, boolean isObject, int depth) {
    if (depth > Documents.MAX_DEPTH) throw DocumentLimit.tooDeep(Documents.MAX_DEPTH);
    int last = advance(start, lengthAt(start, limit, EMPTY_BYTES), limit) - 1;
    if (bson[last] != 0) throw malformed("an object or an array has no end");
    int firstMember = memberCount;
    Set<String> manyNames = null;
    for (int element = RawBson.first(start); element < last; ) {
      int value = cString(element + 1, last);
      if (isObject) manyNames = remember(element, value, firstMember, manyNames);
      element = value(bson[element], value, last, depth);
    }
    memberCount = firstMember;
    return last + 1;
  }

  private int value(byte tag, int at, int limit, int depth) {
    BsonType type = BsonType.findByValue(tag);
    if (type == null) throw malformed("a value has the unknown type " + Byte.toUnsignedInt(tag));
    return switch (type) {
      case DOCUMENT, ARRAY -> container(at, limit, type == BsonType.DOCUMENT, depth + 1);
      case STRING, JAVASCRIPT -> string(at, limit);
      case JAVASCRIPT_WITH_SCOPE -> scopedCode(at, limit, depth);
      case NULL, MIN_KEY, MAX_KEY -> at;
      case BOOLEAN -> bool(at, limit);
      case INT32 -> advance(at, Integer.BYTES, limit);
      case INT64, DOUBLE, DATE_TIME, TIMESTAMP -> advance(at, Long.BYTES, limit);
      case OBJECT_ID -> advance(at, 12, limit);
      case DECIMAL128 -> advance(at, 16, limit);
      case BINARY -> binary(at, limit);
      case REGULAR_EXPRESSION -> cString(cString(at, limit), limit);
      case END_OF_DOCUMENT -> throw malformed("an object or an array ends early");
      default ->
          throw new Refusal(
              ErrorCode.UNSUPPORTED_TYPE,
              "Sheaf does not hold values of BSON's type %s.".formatted(type));
    };
  }

  private int scopedCode(int at, int limit, int depth) {
    int end = advance(at, lengthAt(at, limit, Integer.BYTES), limit);
    if (container(string(at + Integer.BYTES, end), end, true, depth + 1) != end) {
      throw malformed("more bytes follow the scope of some code");
    }
    return end;
  }

  private int bool(int at, int limit) {
    int end = advance(at, 1, limit);
    if (bson[at] != 0 && bson[at] != 1) throw malformed("a boolean is neither true nor false");
    return end;
  }

  /** The old subtype's data starts with its own length. */
  private int binary(int at, int limit) {
    int subtype = at + Integer.BYTES;
    int end = advance(subtype, 1L + lengthAt(at, limit, 0), limit);
    if (bson[subtype] == BsonBinarySubType.OLD_BINARY.getValue()
        && lengthAt(subtype + 1, end, 0) != end - subtype - 1 - Integer.BYTES) {
      throw malformed("the two lengths of a binary value disagree");
    }
    return end;
  }

  private int string(int at, int limit) {
    int end = advance(at + Integer.BYTES, lengthAt(at, limit, 1), limit);
    if (bson[end - 1] != 0) throw malformed("a string has no end");
    requireUtf8(at + Integer.BYTES, end - 1);
    return end;
  }

  private int cString(int at, int limit) {
    int end = at;
    while (end < limit && bson[end] != 0) end++;
    if (end >= limit) throw malformed("a name or a pattern has no end");
    requireUtf8(at, end);
    return end + 1;
  }

  private void requireUtf8(int from, int to) {
    int ascii = from;
    while (ascii < to && bson[ascii] >= 0) ascii++;
    if (ascii == to) return;
    try {
      UTF_8.newDecoder().decode(ByteBuffer.wrap(bson, ascii, to - ascii));
    } catch (CharacterCodingException broken) {
      throw malformed("some text is not UTF-8");
    }
  }

  /**
   * Refuses a repeated name. Returns the object's set of names, once it has too many to compare.
   */
  private @Nullable Set<String> remember(
      int element, int nameEnd, int firstMember, @Nullable Set<String> many) {
    if (memberCount - firstMember == FEW_NAMES) {
      Set<String> all = many != null ? many : namesFrom(firstMember);
      if (!all.add(RawBson.nameOf(bson, element))) throw repeated(RawBson.nameOf(bson, element));
      return all;
    }
    for (int i = firstMember; i < memberCount; i++) {
      int other = members[i];
      if (Arrays.equals(bson, element + 1, nameEnd, bson, other + 1, other + nameEnd - element)) {
        throw repeated(RawBson.nameOf(bson, element));
      }
    }
    if (memberCount == members.length) members = Arrays.copyOf(members, 2 * memberCount);
    members[memberCount++] = element;
    return null;
  }

  private Set<String> namesFrom(int firstMember) {
    return Arrays.stream(members, firstMember, memberCount)
        .mapToObj(element -> RawBson.nameOf(bson, element))
        .collect(Collectors.toCollection(HashSet::new));
  }

  private int lengthAt(int at, int limit, int least) {
    advance(at, Integer.BYTES, limit);
    int length = RawBson.int32(bson, at);
    if (length < least) throw malformed("a length is too small");
    return length;
  }

  private static int advance(int at, long bytes, int limit) {
    if (bytes > limit - at) throw malformed("a value runs past its end");
    return at + (int) bytes;
  }

  public static Refusal repeated(String name) {
    return new Refusal(
        ErrorCode.DUPLICATE_FIELD,
        "The field %s appears twice in one object. Keep one, or join conditions with $and."
            .formatted(Excerpt.of(new BsonString(name))));
  }

  private static Refusal malformed(String fault) {
    return new Refusal(
        ErrorCode.BAD_DOCUMENT, "The document is not valid BSON: %s.".formatted(fault));
  }
}
