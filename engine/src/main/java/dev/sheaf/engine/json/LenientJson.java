package dev.sheaf.engine.json;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.core.io.SerializedString;
import dev.sheaf.engine.ErrorCode;
import dev.sheaf.engine.Refusal;
import dev.sheaf.engine.value.Documents;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * Reads JSON as real producers write it, where its meaning is plain. Text that {@link JsonReader}
 * does not take is first spelled again in strict JSON, so clean text costs nothing more.
 */
public final class LenientJson {
  private static final JsonFactory OUT = new JsonFactory();

  /** Respelling holds the text as a tree, which takes many times its size. */
  private static final int TEXT_BYTES_PER_BSON_BYTE = 4;

  private static final Set<ErrorCode> LIMITS =
      Set.of(ErrorCode.DOCUMENT_TOO_LARGE, ErrorCode.TOO_DEEP);

  /** A number, {@code true}, {@code false} or {@code null}, as it is to be written. */
  private record BareValue(String text) {}

  private record StrictText(byte[] json, List<byte[]> documents) {}

  private LenientJson() {}

  /**
   * The objects in a text: one, an array of them, or one after another. Together they take at most
   * {@code maxBytes}.
   */
  public static List<byte[]> documents(byte[] json, int maxBytes) {
    return read(json, maxBytes).documents();
  }

  /**
   * The text of one object as a request may have it. It is the same text if that is strict already.
   */
  public static byte[] strict(byte[] json, int maxBytes) {
    StrictText read = read(json, maxBytes);
    only(read.documents());
    return read.json();
  }

  private static StrictText read(byte[] json, int maxBytes) {
    JsonText text = JsonText.of(json);
    Refusal unread = null;
    try {
      List<byte[]> clean = text.read(parser -> objects(text, parser, maxBytes, true));
      if (!clean.isEmpty()) return new StrictText(json, clean);
    } catch (Refusal strict) {
      if (LIMITS.contains(strict.code()) || json.length / TEXT_BYTES_PER_BSON_BYTE > maxBytes) {
        throw strict;
      }
      unread = strict;
    }
    JsonText mended = JsonText.of(respelled(json));
    try {
      return new StrictText(
          mended.bytes(), mended.read(parser -> objects(mended, parser, maxBytes, false)));
    } catch (Refusal still) {
      // Only the first refusal has the line and the column of the text as it was sent.
      throw unread != null && unread.code() == still.code() ? unread : still;
    }
  }

  /** The one object in a text. */
  public static byte[] document(byte[] json, int maxBytes) {
    return only(documents(json, maxBytes));
  }

  private static byte[] only(List<byte[]> documents) {
    if (documents.size() == 1) return documents.get(0);
    throw new Refusal(
        ErrorCode.NOT_AN_OBJECT,
        "Expected one JSON object, but got %d.".formatted(documents.size()));
  }

  /** The same values in strict Extended JSON, one to a line. */
  private static byte[] respelled(byte[] json) {
    ByteArrayOutputStream strict = new ByteArrayOutputStream(json.length);
    return JsonText.of(json)
        .readLeniently(
            parser -> {
              try (JsonGenerator out =
                  OUT.createGenerator(strict).setRootValueSeparator(new SerializedString("\n"))) {
                JsonReader.requireValue(parser);
                do {
                  Object value = tree(parser);
                  // A serializer of JSON that is given text which is JSON already puts it in
                  // quotes.
                  if (value instanceof String quoted && quoted.stripLeading().startsWith("{")) {
                    out.writeRawValue(new String(respelled(quoted.getBytes(UTF_8)), UTF_8));
                  } else {
                    write(value, out);
                  }
                } while (parser.nextToken() != null);
              }
              return strict.toByteArray();
            });
  }

  /**
   * With {@code yieldsToRegex}, it gives none if a value may be in the older spelling of a regular
   * expression.
   */
  private static List<byte[]> objects(
      JsonText text, JsonParser parser, int maxBytes, boolean yieldsToRegex) throws IOException {
    BsonTranscoder transcoder = new BsonTranscoder(parser, maxBytes, Documents.MAX_DEPTH);
    List<byte[]> documents = new ArrayList<>(1);
    long bytes = 0;
    JsonReader.requireValue(parser);
    boolean inArray = false;
    for (JsonToken token = parser.currentToken(); token != null; token = parser.nextToken()) {
      if (token == (inArray ? JsonToken.END_ARRAY : JsonToken.START_ARRAY)) {
        inArray = !inArray;
        continue;
      }
      try {
        documents.add(transcoder.document());
      } catch (Refusal refusal) {
        throw text.located(refusal, parser.currentTokenLocation());
      }
      bytes += documents.get(documents.size() - 1).length;
      if (bytes > maxBytes) {
        throw new Refusal(
            ErrorCode.DOCUMENT_TOO_LARGE,
            "Its objects take more than %d bytes of BSON together. Send fewer at a time."
                .formatted(maxBytes));
      }
    }
    return yieldsToRegex && transcoder.sawRegex() ? List.of() : documents;
  }

  /**
   * A map, a list, a string or a {@link BareValue}. A repeated field keeps its last value, as in
   * JavaScript and Python.
   */
  private static Object tree(JsonParser parser) throws IOException {
    if (parser.currentToken() == JsonToken.START_OBJECT) {
      Map<String, Object> members = new LinkedHashMap<>();
      for (String name = parser.nextFieldName(); name != null; name = parser.nextFieldName()) {
        parser.nextToken();
        members.put(whole(name), tree(parser));
      }
      return modern(members);
    }
    if (parser.currentToken() == JsonToken.START_ARRAY) {
      List<Object> items = new ArrayList<>();
      while (parser.nextToken() != JsonToken.END_ARRAY) items.add(tree(parser));
      return items;
    }
    if (parser.currentToken() == JsonToken.VALUE_STRING) return whole(parser.getText());
    boolean isNonFinite =
        parser.currentToken() == JsonToken.VALUE_NUMBER_FLOAT
            && !Double.isFinite(parser.getDoubleValue());
    return isNonFinite
        ? Map.of("$numberDouble", Double.toString(parser.getDoubleValue()))
        : new BareValue(parser.getText());
  }

  /**
   * Half of a surrogate pair, as is left when a string is cut short, becomes the replacement
   * character.
   */
  private static String whole(String text) {
    int[] points =
        text.codePoints()
            .map(point -> Character.getType(point) == Character.SURROGATE ? 0xFFFD : point)
            .toArray();
    return new String(points, 0, points.length);
  }

  /**
   * Today's spelling of a value from the first version of Extended JSON. Any other object stays as
   * it is.
   */
  private static Object modern(Map<String, Object> old) {
    if (old.size() == 2 && old.get("$binary") instanceof String data && old.containsKey("$type")) {
      Object type = old.get("$type");
      String subtype =
          type instanceof BareValue number && number.text().matches("\\d{1,3}")
              ? Integer.toHexString(Integer.parseInt(number.text()))
              : String.valueOf(type);
      return Map.of("$binary", Map.of("base64", data, "subType", subtype));
    }
    if (old.size() == 2
        && old.get("$regex") instanceof String pattern
        && old.get("$options") instanceof String options) {
      return Map.of("$regularExpression", Map.of("pattern", pattern, "options", options));
    }
    if (old.size() != 1) return old;
    if (old.containsKey("$undefined")) return new BareValue("null");
    if (old.get("$symbol") instanceof String symbol) return symbol;
    if (old.get("$date") instanceof BareValue millis
        && millis.text().matches("-?\\d{1,18}(\\.\\d{1,18})?([eE]\\+?\\d{1,2})?")) {
      return Map.of(
          "$date",
          new BareValue(
              new BigDecimal(millis.text()).setScale(0, RoundingMode.FLOOR).toPlainString()));
    }
    return old;
  }

  private static void write(Object value, JsonGenerator out) throws IOException {
    if (value instanceof Map<?, ?> members) {
      out.writeStartObject();
      for (Map.Entry<?, ?> member : members.entrySet()) {
        out.writeFieldName((String) member.getKey());
        write(member.getValue(), out);
      }
      out.writeEndObject();
    } else if (value instanceof List<?> items) {
      out.writeStartArray();
      for (Object item : items) write(item, out);
      out.writeEndArray();
    } else if (value instanceof BareValue literal) {
      out.writeRawValue(literal.text());
    } else {
      out.writeString((String) value);
    }
  }
}
