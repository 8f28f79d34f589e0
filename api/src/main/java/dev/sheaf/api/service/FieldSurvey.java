package dev.sheaf.api.service;

import dev.sheaf.engine.value.ByteKey;
import dev.sheaf.engine.value.Documents;
import dev.sheaf.engine.value.FieldPath;
import dev.sheaf.engine.value.Values;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.bson.BsonArray;
import org.bson.BsonDocument;
import org.bson.BsonValue;

/**
 * Tallies the fields of some documents. A path goes through arrays as a filter's does, so the
 * elements of an array count under the array's own path.
 */
public final class FieldSurvey {
  /** Documents that use data as field names would otherwise have no end of fields. */
  static final int MAX_FIELDS = 500;

  static final int MAX_PATH_CHARS = 256;
  static final int MAX_COMMON_VALUES = 10;

  /** A longer value is left out, since a part of it would not work in a filter. */
  static final int MAX_VALUE_BYTES = 128;

  /** The fields share these equally, so each has room for at least 200. */
  private static final int MAX_TALLIED_VALUES = 100_000;

  /** {@code truncated} says that the documents have more fields than are listed. */
  public record SurveyedFields(int sampled, List<SurveyedField> fields, boolean truncated) {}

  /** {@code count} is of documents, while {@code types} and {@code common} count values. */
  public record SurveyedField(
      String path, int count, Map<String, Integer> types, List<CommonValue> common) {}

  public record CommonValue(BsonValue value, int count) {}

  private static final class FieldTally {
    private final Map<String, Integer> types = new HashMap<>();
    private final ValueTally values = new ValueTally();
    private int documents;
    private int lastDocument;

    void add(BsonValue value, int document, int room) {
      if (document != lastDocument) documents++;
      lastDocument = document;
      types.merge(Values.typeName(value.getBsonType()), 1, Integer::sum);
      if (value.isDocument() || value.isArray()) return;
      ByteKey key = ByteKey.of(value);
      if (key.bytes().length <= MAX_VALUE_BYTES) values.add(key, value, room);
    }

    SurveyedField at(String path) {
      Map<String, Integer> commonestFirst = new LinkedHashMap<>();
      types.entrySet().stream()
          .sorted(
              Map.Entry.<String, Integer>comparingByValue()
                  .reversed()
                  .thenComparing(Map.Entry.comparingByKey()))
          .forEach(type -> commonestFirst.put(type.getKey(), type.getValue()));
      return new SurveyedField(
          path, documents, commonestFirst, values.commonest(MAX_COMMON_VALUES));
    }
  }

  private final Map<String, FieldTally> fields = new LinkedHashMap<>();
  private int documents;
  private long bytes;
  private boolean truncated;

  void add(BsonDocument document) {
    documents++;
    bytes += Documents.bytesOf(document).length;
    Documents.forEach(document, this::add);
  }

  private void add(String path, BsonValue value) {
    if (path.length() > MAX_PATH_CHARS
        || (fields.size() == MAX_FIELDS && !fields.containsKey(path))) {
      truncated = true;
      return;
    }
    tallyOf(path).add(value, documents, roomPerField());
    if (value instanceof BsonArray items) {
      items.forEach(item -> add(path, item));
    } else if (value instanceof BsonDocument object) {
      Documents.forEach(object, (name, member) -> add(path + "." + name, member));
    }
  }

  private FieldTally tallyOf(String path) {
    FieldTally tally = fields.get(path);
    if (tally != null) return tally;
    tally = new FieldTally();
    fields.put(path, tally);
    fields.values().forEach(each -> each.values.shrinkTo(roomPerField()));
    return tally;
  }

  private int roomPerField() {
    return MAX_TALLIED_VALUES / fields.size();
  }

  /** Whether some document has a value there, and none has an array on the way, as no key may. */
  boolean hasKeyAt(FieldPath path) {
    for (int parts = 1; parts <= path.length(); parts++) {
      if (typesAt(String.join(".", path.parts().subList(0, parts))).contains("array")) return false;
    }
    return typesAt(path.toString()).stream().anyMatch(type -> !type.equals("null"));
  }

  private Set<String> typesAt(String path) {
    FieldTally tally = fields.get(path);
    return tally == null ? Set.of() : tally.types.keySet();
  }

  int documents() {
    return documents;
  }

  long bytes() {
    return bytes;
  }

  /** The fields are in the order in which they were first seen. */
  SurveyedFields result() {
    return new SurveyedFields(
        documents,
        fields.entrySet().stream().map(field -> field.getValue().at(field.getKey())).toList(),
        truncated);
  }
}
