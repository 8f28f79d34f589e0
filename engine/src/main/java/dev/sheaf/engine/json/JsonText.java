package dev.sheaf.engine.json;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonFactoryBuilder;
import com.fasterxml.jackson.core.JsonLocation;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.StreamReadConstraints;
import com.fasterxml.jackson.core.StreamReadFeature;
import com.fasterxml.jackson.core.io.JsonEOFException;
import com.fasterxml.jackson.core.json.JsonReadFeature;
import dev.sheaf.engine.ErrorCode;
import dev.sheaf.engine.Refusal;
import dev.sheaf.engine.value.DocumentLimit;
import dev.sheaf.engine.value.Documents;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.CharBuffer;
import java.nio.charset.CharsetDecoder;
import java.nio.charset.CoderResult;
import java.util.regex.Pattern;

/** The bytes {@code [start, end)} of an input, whose first line has the given number in it. */
record JsonText(byte[] bytes, int start, int end, int firstLine) {
  private static final int CHECKED_CHARS = 512;

  /**
   * A string that no document can hold. Up to here, a batch goes on past the document that has it.
   * Jackson's own bounds on numbers and names stay.
   */
  static final int MAX_STRING_CHARS = 3 * Documents.MAX_BYTES;

  private static final JsonFactory FACTORY =
      JsonFactory.builder()
          .disable(JsonFactory.Feature.CHARSET_DETECTION)
          .disable(JsonFactory.Feature.INTERN_FIELD_NAMES)
          .disable(JsonFactory.Feature.FAIL_ON_SYMBOL_HASH_OVERFLOW)
          .enable(StreamReadFeature.USE_FAST_DOUBLE_PARSER)
          .streamReadConstraints(
              StreamReadConstraints.builder().maxStringLength(MAX_STRING_CHARS).build())
          .build();

  private static final JsonFactory LENIENT =
      new JsonFactoryBuilder(FACTORY)
          .enable(
              JsonReadFeature.ALLOW_NON_NUMERIC_NUMBERS,
              JsonReadFeature.ALLOW_UNESCAPED_CONTROL_CHARS,
              JsonReadFeature.ALLOW_TRAILING_COMMA)
          .build();

  /** The parts of Jackson's messages that speak to a programmer, not to the sender. */
  private static final Pattern JACKSON_ADVICE =
      Pattern.compile(
          ": enable `.*|, from `[^`]*`| \\(not recognized as one since.*| \\([^(]*\\[Source:.*");

  /** What is done with the parser. */
  interface ParserUse<T> {
    T from(JsonParser parser) throws IOException;
  }

  /** A whole input, less its byte order mark. */
  static JsonText of(byte[] json) {
    boolean marked =
        json.length >= 3
            && json[0] == (byte) 0xEF
            && json[1] == (byte) 0xBB
            && json[2] == (byte) 0xBF;
    return new JsonText(json, marked ? 3 : 0, json.length, 1);
  }

  /** Runs the reading, and refuses text that is not JSON in UTF-8. */
  <T> T read(ParserUse<T> reading) {
    return read(FACTORY, reading);
  }

  /**
   * The same, but it also takes NaN, Infinity, a raw control character in a string and a last
   * comma.
   */
  <T> T readLeniently(ParserUse<T> reading) {
    return read(LENIENT, reading);
  }

  private <T> T read(JsonFactory factory, ParserUse<T> reading) {
    requireUtf8();
    try (JsonParser parser = factory.createParser(bytes, start, end - start)) {
      try {
        return reading.from(parser);
      } catch (JsonProcessingException malformed) {
        JsonLocation where = malformed.getLocation();
        throw located(notJson(malformed), where == null ? parser.currentLocation() : where);
      }
    } catch (IOException impossible) {
      throw new UncheckedIOException(impossible);
    }
  }

  /** The same refusal, saying where in the input its cause lies. */
  Refusal located(Refusal refusal, JsonLocation where) {
    return located(refusal, firstLine - 1 + where.getLineNr(), where.getColumnNr());
  }

  private static Refusal located(Refusal refusal, int line, int column) {
    String detail = "Line %d, column %d: %s".formatted(line, column, refusal.detail());
    return refusal.withDetail(detail);
  }

  private static Refusal notJson(JsonProcessingException malformed) {
    if (malformed.getOriginalMessage().startsWith("String value length")) {
      return new Refusal(
          ErrorCode.DOCUMENT_TOO_LARGE,
          "A string is longer than the %d bytes that a whole document may have. Split it up."
              .formatted(Documents.MAX_BYTES));
    }
    if (malformed.getOriginalMessage().startsWith("Document nesting depth")) {
      return DocumentLimit.tooDeep(Documents.MAX_DEPTH);
    }
    String cause =
        malformed instanceof JsonEOFException
            ? "It is cut off before its end"
            : JACKSON_ADVICE.matcher(malformed.getOriginalMessage()).replaceAll("");
    return new Refusal(ErrorCode.BAD_JSON, "This is not valid JSON. " + cause + ".");
  }

  /** Jackson lets overlong forms and encoded surrogates through. */
  private void requireUtf8() {
    int ascii = start;
    while (ascii < end && bytes[ascii] >= 0) ascii++;
    if (ascii == end) return;
    ByteBuffer rest = ByteBuffer.wrap(bytes, ascii, end - ascii);
    CharBuffer discarded = CharBuffer.allocate(CHECKED_CHARS);
    CharsetDecoder decoder = UTF_8.newDecoder();
    CoderResult result;
    do {
      result = decoder.decode(rest, discarded.clear(), true);
    } while (result.isOverflow());
    if (result.isError()) throw notUtf8(rest.position());
  }

  private Refusal notUtf8(int position) {
    int line = firstLine;
    int lineStart = start;
    for (int i = start; i < position; i++) {
      if (bytes[i] == '\n') {
        line++;
        lineStart = i + 1;
      }
    }
    String detail = "The byte 0x%02X is not UTF-8. Save or send the text as UTF-8.";
    return located(
        new Refusal(ErrorCode.BAD_JSON, detail.formatted(bytes[position])),
        line,
        position - lineStart + 1);
  }
}
