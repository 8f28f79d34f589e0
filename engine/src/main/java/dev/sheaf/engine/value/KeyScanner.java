package dev.sheaf.engine.value;

import org.jspecify.annotations.Nullable;

/** Finds where a value that {@link KeyBuilder} wrote ends, without decoding it. */
public final class KeyScanner {
  /** What {@link #endOf} gives where no whole value starts. */
  public static final int NO_VALUE = -1;

  private static final int OBJECT_ID_BYTES = 12;
  private static final @Nullable TypeRank[] RANKS_BY_TAG = new TypeRank[1 << Byte.SIZE];

  static {
    for (TypeRank rank : TypeRank.values()) RANKS_BY_TAG[rank.tag() & 0xFF] = rank;
  }

  private final byte[] key;
  private final int mask;
  private long at;

  private KeyScanner(byte[] key, int start, boolean inverted) {
    this.key = key;
    this.mask = inverted ? 0xFF : 0;
    this.at = start;
  }

  /**
   * The offset just past the value at {@code start}, or {@link #NO_VALUE}. The bytes may be
   * malformed.
   */
  public static int endOf(byte[] key, int start, boolean inverted) {
    KeyScanner scanner = new KeyScanner(key, start, inverted);
    scanner.skipPayload(scanner.read(), 0);
    return scanner.at <= key.length ? (int) scanner.at : NO_VALUE;
  }

  private void skipPayload(int tag, int depth) {
    TypeRank rank = RANKS_BY_TAG[tag];
    if (rank == null || depth > 2 * Documents.MAX_DEPTH) {
      at = key.length + 1L;
      return;
    }
    switch (rank) {
      case MIN_KEY, UNDEFINED, NULL, MAX_KEY -> {}
      case NUMBER -> skipNumber();
      case STRING, CODE -> skipText();
      case CODE_WITH_SCOPE -> {
        skipText();
        skipPayload(TypeRank.DOCUMENT.tag(), depth + 1);
      }
      case DOCUMENT, ARRAY -> {
        for (int member = read(); member != KeyBuilder.END; member = read()) {
          if (rank == TypeRank.DOCUMENT) skipText();
          skipPayload(member, depth + 1);
        }
      }
      case BINARY -> {
        long length = 0;
        for (int i = 0; i < Integer.BYTES; i++) length = length << Byte.SIZE | read();
        at += 1 + length;
      }
      case OBJECT_ID -> at += OBJECT_ID_BYTES;
      case BOOLEAN -> at++;
      case DATE, TIMESTAMP -> at += Long.BYTES;
      case REGEX -> {
        skipText();
        skipText();
      }
    }
  }

  private void skipNumber() {
    at += Long.BYTES;
    if (read() == KeyBuilder.EXACT) return;
    at += Short.BYTES;
    if (read() != KeyBuilder.EXACT) at += Short.BYTES + KeyBuilder.DECIMAL_DIGIT_BYTES;
  }

  private void skipText() {
    int read = read();
    while (read != KeyBuilder.END) read = read();
  }

  /** The next byte. Past the end it returns {@code END}, which stops every loop. */
  private int read() {
    long position = at++;
    return position < key.length ? (key[(int) position] & 0xFF) ^ mask : KeyBuilder.END;
  }
}
