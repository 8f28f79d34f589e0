package dev.sheaf.api.service;

import dev.sheaf.engine.value.ByteKey;
import dev.sheaf.engine.value.Documents;
import dev.sheaf.engine.value.Values;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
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

  /** Of one field. A common value is all but sure to be among the first so many. */
  private static final int MAX_TALLIED_VALUES = 200;

  /** {@code truncated} says that the documents have more fields than are listed. */
  public record SurveyedFields(int sampled, List<SurveyedField> fields, boolean truncated) {}

  /** {@code count} is of documents, while {@code types} and {@code common} count values. */
  public record SurveyedField(
      String path, int count, Map<String, Integer> types, List<CommonValue> common) {}

  public record CommonValue(BsonValue value, int count) {}

  private static final class FieldTally {
    private final Map<String, Integer> types = new HashMap<>();
    private final Map<ByteKey, CommonValue> values = new LinkedHashMap<>();
    private int documents;
    private int lastDocument;

    void add(BsonValue value, int document) {
      if (document != lastDocument) documents++;
      lastDocument = document;
      types.merge(Values.typeName(value.getBsonType()), 1, Integer::sum);
      if (value.isDocument() || value.isArray()) return;
      ByteKey key = ByteKey.of(value);
      if (key.bytes().length > MAX_VALUE_BYTES) return;
      CommonValue seen = values.get(key);
      if (seen != null) {
        values.put(key, new CommonValue(seen.value(), seen.count() + 1));
      } else if (values.size() < MAX_TALLIED_VALUES) {
        values.put(key, new CommonValue(value, 1));
      }
    }

    SurveyedField at(String path) {
      Map<String, Integer> commonestFirst = new LinkedHashMap<>();
      types.entrySet().stream()
          .sorted(
              Map.Entry.<String, Integer>comparingByValue()
                  .reversed()
                  .thenComparing(Map.Entry.comparingByKey()))
          .forEach(type -> commonestFirst.put(type.getKey(), type.getValue()));
      List<CommonValue> common =
          values.values().stream()
              .sorted(
                  Comparator.comparingInt(CommonValue::count)
                      .reversed()
                      .thenComparing(CommonValue::value, Values::compare))
              .limit(MAX_COMMON_VALUES)
              .toList();
      return new SurveyedField(path, documents, commonestFirst, common);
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
    fields.computeIfAbsent(path, first -> new FieldTally()).add(value, documents);
    if (value instanceof BsonArray items) {
      items.forEach(item -> add(path, item));
    } else if (value instanceof BsonDocument object) {
      Documents.forEach(object, (name, member) -> add(path + "." + name, member));
    }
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
