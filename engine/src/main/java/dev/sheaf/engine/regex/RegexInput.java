package dev.sheaf.engine.regex;

import com.ibm.icu.lang.UCharacter;
import com.ibm.icu.lang.UCharacter.GraphemeClusterBreak;
import com.ibm.icu.lang.UProperty;
import java.util.Arrays;

/**
 * The text that is searched, as UTF-8 in {@code [start, end)} of an array, so that a string is read
 * in place in its document. A position is an offset in the array.
 */
final class RegexInput {
  private static final byte[] NO_TEXT = {};

  private byte[] bytes = NO_TEXT;
  private int start;
  private int end;

  void set(byte[] utf8, int from, int to) {
    bytes = utf8;
    start = from;
    end = to;
  }

  void clear() {
    set(NO_TEXT, 0, 0);
  }

  byte[] bytes() {
    return bytes;
  }

  int start() {
    return start;
  }

  int end() {
    return end;
  }

  /** Whether the byte at the position, or the end of the text, is in {@code first}. */
  boolean fits(FirstBytes first, int position) {
    return position < end ? first.has(bytes[position]) : first.end();
  }

  /** The first position from here whose byte is in the table, or else the end. */
  int skipTo(boolean[] table, int from) {
    for (int position = from; position < end; position++) {
      if (table[Byte.toUnsignedInt(bytes[position])]) return position;
    }
    return end;
  }

  boolean startsWith(byte[] literal, int position) {
    if (literal.length > end - position || bytes[position] != literal[0]) return false;
    return literal.length == 1
        || Arrays.equals(bytes, position, position + literal.length, literal, 0, literal.length);
  }

  int codePointAt(int position) {
    int first = bytes[position];
    if (first >= 0) return first;
    int codePoint = first & (first >= (byte) 0xF0 ? 0x07 : first >= (byte) 0xE0 ? 0x0F : 0x1F);
    for (int next = position + 1; next < end && isInside(next); next++) {
      codePoint = codePoint << 6 | (bytes[next] & 0x3F);
    }
    return codePoint;
  }

  /** The position one character on. */
  int after(int position) {
    int next = position + 1;
    while (next < end && isInside(next)) next++;
    return next;
  }

  int before(int position) {
    int previous = position - 1;
    while (previous > start && isInside(previous)) previous--;
    return previous;
  }

  /** The number of characters from one position to another, which is negative going back. */
  int distance(int from, int to) {
    if (to < from) return -distance(to, from);
    int characters = 0;
    for (int position = from; position < to; position++) {
      if (!isInside(position)) characters++;
    }
    return characters;
  }

  boolean isAt(RegexNode.Anchor anchor, int position, int searchStart) {
    return switch (anchor) {
      case TEXT_START -> position == start;
      case LINE_START -> position == start || (position < end && bytes[position - 1] == '\n');
      case SEARCH_START -> position == searchStart;
      case LINE_END -> position == end || bytes[position] == '\n';
      case LAST_LINE_END -> position == end || (position == end - 1 && bytes[position] == '\n');
      case TEXT_END -> position == end;
    };
  }

  boolean isAtEdgeOf(CharSet word, int position) {
    return (position > start && word.contains(codePointAt(before(position))))
        != (position < end && word.contains(codePointAt(position)));
  }

  /**
   * Matches a back reference to {@code [from, to)} at the position. Returns where the copy ends, or
   * on a mismatch the bitwise complement of the first differing position.
   */
  int afterCopy(int from, int to, int position, boolean caseless) {
    int copy = position;
    for (int original = from; original < to; original = after(original), copy = after(copy)) {
      if (copy == end) return ~copy;
      int expected = codePointAt(original);
      int found = codePointAt(copy);
      if (expected != found && (!caseless || folded(expected) != folded(found))) return ~copy;
    }
    return copy;
  }

  private static int folded(int codePoint) {
    return UCharacter.foldCase(codePoint, UCharacter.FOLD_CASE_DEFAULT);
  }

  /** The end of the extended grapheme cluster that starts at the position. */
  int afterGrapheme(int position) {
    int left = breakClassAt(position);
    boolean emoji = isPictographAt(position);
    boolean halfAFlag = left == GraphemeClusterBreak.REGIONAL_INDICATOR;
    for (int next = after(position); next < end; next = after(next)) {
      int right = breakClassAt(next);
      boolean endsFlag = halfAFlag && right == GraphemeClusterBreak.REGIONAL_INDICATOR;
      boolean joinsEmoji = emoji && left == GraphemeClusterBreak.ZWJ && isPictographAt(next);
      if (!endsFlag && !joinsEmoji && !joins(left, right)) return next;
      emoji = isPictographAt(next) || (emoji && isExtension(right));
      halfAFlag = !endsFlag && right == GraphemeClusterBreak.REGIONAL_INDICATOR;
      left = right;
    }
    return end;
  }

  private static boolean joins(int left, int right) {
    if (isControl(left) || isControl(right)) {
      return left == GraphemeClusterBreak.CR && right == GraphemeClusterBreak.LF;
    }
    if (isExtension(right) || right == GraphemeClusterBreak.SPACING_MARK) return true;
    // The letters of a Korean syllable: a leading consonant, a vowel and a trailing consonant.
    return switch (left) {
      case GraphemeClusterBreak.L ->
          right == GraphemeClusterBreak.L
              || right == GraphemeClusterBreak.V
              || right == GraphemeClusterBreak.LV
              || right == GraphemeClusterBreak.LVT;
      case GraphemeClusterBreak.V, GraphemeClusterBreak.LV ->
          right == GraphemeClusterBreak.V || right == GraphemeClusterBreak.T;
      case GraphemeClusterBreak.T, GraphemeClusterBreak.LVT -> right == GraphemeClusterBreak.T;
      default -> left == GraphemeClusterBreak.PREPEND;
    };
  }

  private static boolean isControl(int breakClass) {
    return breakClass == GraphemeClusterBreak.CONTROL
        || breakClass == GraphemeClusterBreak.CR
        || breakClass == GraphemeClusterBreak.LF;
  }

  private static boolean isExtension(int breakClass) {
    return breakClass == GraphemeClusterBreak.EXTEND || breakClass == GraphemeClusterBreak.ZWJ;
  }

  private int breakClassAt(int position) {
    return UCharacter.getIntPropertyValue(codePointAt(position), UProperty.GRAPHEME_CLUSTER_BREAK);
  }

  private boolean isPictographAt(int position) {
    return UCharacter.hasBinaryProperty(codePointAt(position), UProperty.EXTENDED_PICTOGRAPHIC);
  }

  /** Whether the byte continues a character. */
  private boolean isInside(int position) {
    return bytes[position] < (byte) 0xC0;
  }
}
