package dev.sheaf.engine.kernel.function;

import dev.sheaf.engine.value.RawBson;
import dev.sheaf.engine.value.Values;
import dev.sheaf.engine.vector.ByteSink;
import dev.sheaf.engine.vector.EntryMemo;
import dev.sheaf.engine.vector.Vector;
import java.util.Arrays;
import org.bson.BsonString;
import org.bson.BsonType;
import org.jspecify.annotations.Nullable;

/** Operators on strings, which work on their UTF-8 bytes. Only ASCII letters have a case. */
final class TextFunctions {
  /**
   * A search is quadratic at worst, so a longer needle goes to the row evaluator, which can stop.
   */
  private static final int MAX_SOUGHT_BYTES = 32;

  private static final int CASE_BIT = 'a' - 'A';

  /** Sets a result, given the first argument's text, which is {@code utf8[from, to)}. */
  @FunctionalInterface
  interface OnText {
    void set(byte[] utf8, int from, int to, Vector[] arguments, int index, Vector out);
  }

  private TextFunctions() {}

  static @Nullable VectorFunction of(String operator, int arguments) {
    return switch (operator) {
      case "$concat" -> TextFunctions::concat;
      case "$toString" -> TextFunctions::toText;
      case "$type" -> new TypeNames();
      case "$toLower" -> recase('A');
      case "$toUpper" -> recase('a');
      case "$strLenBytes" ->
          onText((utf8, from, to, all, index, out) -> out.set(index, Vector.INT, (long) to - from));
      case "$strLenCP" ->
          onText(
              (utf8, from, to, all, index, out) ->
                  out.set(index, Vector.INT, codePoints(utf8, from, to)));
      case "$substrCP" -> substring(true);
      case "$substrBytes", "$substr" -> substring(false);
      case "$indexOfCP" -> arguments == 2 ? indexOf(true) : null;
      case "$indexOfBytes" -> arguments == 2 ? indexOf(false) : null;
      case "$split" -> onText(TextFunctions::split);
      default -> null;
    };
  }

  /** Leaves all but strings to the row evaluator. */
  static VectorFunction onText(OnText function) {
    return (arguments, out) -> {
      Vector texts = arguments[0];
      for (int i = 0; i < out.count(); i++) {
        out.setUnknown(i);
        if (isText(texts, i)) {
          function.set(texts.entries().array(), from(texts, i), to(texts, i), arguments, i, out);
        }
      }
      return out.finish();
    };
  }

  private static Vector concat(Vector[] parts, Vector out) {
    for (int i = 0; i < out.count(); i++) concat(parts, i, out);
    return out.finish();
  }

  private static void concat(Vector[] parts, int index, Vector out) {
    ByteSink joined = out.open(BsonType.STRING);
    int start = joined.startString();
    for (Vector part : parts) {
      if (!isText(part, index)) {
        out.set(
            index, Vector.isNullOrMissing(part.kindAt(index)) ? Vector.NULL : Vector.UNKNOWN, 0);
        return;
      }
      joined.put(part.entries().array(), from(part, index), to(part, index));
    }
    joined.endString(start);
    out.close(index);
  }

  private static Vector toText(Vector[] arguments, Vector out) {
    Vector values = arguments[0];
    for (int i = 0; i < out.count(); i++) {
      if (Vector.isInteger(values.kindAt(i))) {
        ByteSink text = out.open(BsonType.STRING);
        int start = text.startString();
        text.digits(values.payloads()[i]).endString(start);
        out.close(i);
      } else if (isText(values, i)) {
        out.copy(i, values, i);
      } else {
        out.setUnknown(i);
      }
    }
    return out.finish();
  }

  private static VectorFunction recase(char firstLetter) {
    return onText(
        (utf8, from, to, arguments, index, out) -> {
          setText(utf8, from, to, index, out);
          byte[] copy = out.entries().array();
          for (int at = from(out, index), end = to(out, index); at < end; at++) {
            int letter = copy[at] - firstLetter;
            copy[at] =
                (byte)
                    (copy[at]
                        ^ (~(letter | ('z' - 'a' - letter)) >> (Integer.SIZE - 1) & CASE_BIT));
          }
        });
  }

  private static VectorFunction substring(boolean inCodePoints) {
    return onText(
        (utf8, from, to, arguments, index, out) -> {
          long skipped = arguments[1].payloads()[index];
          long length = arguments[2].payloads()[index];
          boolean areInts =
              arguments[1].kindAt(index) == Vector.INT && arguments[2].kindAt(index) == Vector.INT;
          if (!areInts || skipped < 0 || (inCodePoints && length < 0)) return;
          int start = advance(utf8, from, to, skipped, inCodePoints);
          int end = length < 0 ? to : advance(utf8, start, to, length, inCodePoints);
          // The byte after a string is zero, so its end is never inside a character.
          if (!isContinuation(utf8[start]) && !isContinuation(utf8[end])) {
            setText(utf8, start, end, index, out);
          }
        });
  }

  private static VectorFunction indexOf(boolean inCodePoints) {
    return onText(
        (utf8, from, to, arguments, index, out) -> {
          if (!isSought(arguments[1], index)) return;
          int found = find(utf8, from, to, arguments[1], index);
          int offset = inCodePoints ? codePoints(utf8, from, found) : found - from;
          out.set(index, Vector.INT, found == to ? -1 : offset);
        });
  }

  private static void split(
      byte[] utf8, int from, int to, Vector[] arguments, int index, Vector out) {
    Vector separator = arguments[1];
    if (!isSought(separator, index)) return;
    ByteSink pieces = out.open(BsonType.ARRAY);
    int array = pieces.startDocument();
    for (int start = from, ordinal = 0; start <= to; ordinal++) {
      int end = find(utf8, start, to, separator, index);
      int text = pieces.put(BsonType.STRING.getValue()).digits(ordinal).put(0).startString();
      pieces.put(utf8, start, end).endString(text);
      start = end + to(separator, index) - from(separator, index);
    }
    pieces.endDocument(array);
    out.close(index);
  }

  /** Where the sought text first starts, or {@code to} if nowhere. */
  private static int find(byte[] utf8, int from, int to, Vector sought, int index) {
    byte[] needle = sought.entries().array();
    int start = from(sought, index);
    int length = to(sought, index) - start;
    for (int at = from; at + length <= to; at++) {
      if (utf8[at] == needle[start]
          && Arrays.equals(utf8, at, at + length, needle, start, start + length)) {
        return at;
      }
    }
    return to;
  }

  private static int advance(byte[] utf8, int from, int to, long count, boolean inCodePoints) {
    if (!inCodePoints) return (int) Math.min(to, from + count);
    int at = from;
    for (long left = count; left > 0 && at < to; left--) {
      at++;
      while (isContinuation(utf8[at])) at++;
    }
    return at;
  }

  private static int codePoints(byte[] utf8, int from, int to) {
    int count = to - from;
    int at = from;
    for (; at + Long.BYTES <= to; at += Long.BYTES) {
      long word = RawBson.int64(utf8, at);
      count -= Long.bitCount(word & ~(word << 1) & 0x8080808080808080L);
    }
    for (; at < to; at++) count -= isContinuation(utf8[at]) ? 1 : 0;
    return count;
  }

  private static void setText(byte[] utf8, int from, int to, int index, Vector out) {
    out.open(BsonType.STRING).int32(to - from + 1).put(utf8, from, to).put(0);
    out.close(index);
  }

  private static boolean isSought(Vector values, int index) {
    if (!isText(values, index)) return false;
    int length = to(values, index) - from(values, index);
    return length > 0 && length <= MAX_SOUGHT_BYTES;
  }

  private static boolean isContinuation(byte utf8) {
    return (utf8 & 0xC0) == 0x80;
  }

  private static boolean isText(Vector values, int index) {
    return values.isEntryOf(index, BsonType.STRING);
  }

  private static int from(Vector texts, int index) {
    return RawBson.stringStart(texts.startAt(index));
  }

  private static int to(Vector texts, int index) {
    return texts.entries().endOf((int) texts.payloads()[index]) - 1;
  }

  /** {@code $type}, which writes each name only once. */
  private static final class TypeNames implements VectorFunction {
    private final int[] entryOfType = new int[BsonType.values().length];
    private int generation = -1;

    @Override
    public Vector apply(Vector[] arguments, Vector out) {
      if (generation != out.entries().generation()) Arrays.fill(entryOfType, EntryMemo.NONE);
      generation = out.entries().generation();
      for (int i = 0; i < out.count(); i++) {
        out.setUnknown(i);
        if (arguments[0].kindAt(i) == Vector.UNKNOWN) continue;
        BsonType type = arguments[0].typeAt(i);
        if (entryOfType[type.ordinal()] == EntryMemo.NONE) {
          out.set(i, new BsonString(Values.typeName(type)));
          entryOfType[type.ordinal()] = (int) out.payloads()[i];
        }
        out.set(i, Vector.ENTRY, entryOfType[type.ordinal()]);
      }
      return out.finish();
    }
  }
}
