package dev.sheaf.engine.value;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.sheaf.engine.ErrorCode;
import dev.sheaf.engine.Flaw;
import dev.sheaf.engine.Refusal;
import java.util.List;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** A dotted path such as {@code ship_to.city}. How it crosses arrays is up to its user. */
public final class FieldPath {
  private static final Pattern ARRAY_INDEX = Pattern.compile("0|[1-9][0-9]{0,8}");

  public static final FieldPath ID = parse("_id");

  private final String text;
  private final List<String> parts;
  private final byte[][] bytes;
  private final int[] arrayIndexes;

  private FieldPath(String text, List<String> parts) {
    this.text = text;
    this.parts = parts;
    this.bytes = new byte[parts.size()][];
    this.arrayIndexes = new int[parts.size()];
    for (int i = 0; i < bytes.length; i++) {
      String part = parts.get(i);
      bytes[i] = part.getBytes(UTF_8);
      boolean isIndex =
          !part.isEmpty()
              && Character.isDigit(part.charAt(0))
              && ARRAY_INDEX.matcher(part).matches();
      arrayIndexes[i] = isIndex ? Integer.parseInt(part) : -1;
    }
  }

  /** A path as sorts, projections, keys and expressions take it: no empty part, and no "$". */
  public static FieldPath parse(String text) {
    FieldPath path = parseLenient(text);
    for (String part : path.parts) {
      if (part.isEmpty()) {
        Flaw flaw =
            text.isEmpty() ? Flaw.EMPTY : text.endsWith(".") ? Flaw.TRAILING_DOT : Flaw.EMPTY_NAME;
        throw invalid(text, flaw, "it has an empty field name");
      }
      if (part.startsWith("$")) {
        throw invalid(text, Flaw.DOLLAR_IN_NAME, "a field name in it starts with '$'");
      }
    }
    return path;
  }

  /** A path as filters take it, where a field may have any name. */
  public static FieldPath parseLenient(String text) {
    if (text.indexOf('\0') >= 0) throw invalid(text, Flaw.NUL_IN_NAME, "it holds a NUL character");
    List<String> parts = List.of(text.split("\\.", Documents.MAX_DEPTH + 1));
    if (parts.size() > Documents.MAX_DEPTH) {
      throw invalid(text, Flaw.TOO_DEEP, "it is more than " + Documents.MAX_DEPTH + " fields deep");
    }
    return new FieldPath(text, parts);
  }

  private static Refusal invalid(String text, Flaw flaw, String reason) {
    return new Refusal(
            ErrorCode.INVALID_PATH, "'%s' is not a field path: %s.".formatted(text, reason))
        .because(flaw);
  }

  public int length() {
    return parts.size();
  }

  public List<String> parts() {
    return parts;
  }

  public String part(int index) {
    return parts.get(index);
  }

  /** A part's UTF-8 bytes, which must not be changed. */
  public byte[] bytes(int index) {
    return bytes[index];
  }

  /** The array position that a part can name, or -1. */
  public int arrayIndex(int index) {
    return arrayIndexes[index];
  }

  /** Whether this path is the other or lies inside it. */
  public boolean startsWith(FieldPath other) {
    return length() >= other.length() && parts.subList(0, other.length()).equals(other.parts);
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof FieldPath path && text.equals(path.text);
  }

  @Override
  public int hashCode() {
    return text.hashCode();
  }

  @Override
  public String toString() {
    return text;
  }
}
