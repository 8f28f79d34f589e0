package dev.sheaf.engine.route;

import static java.util.stream.Collectors.joining;

import dev.sheaf.engine.ErrorCode;
import dev.sheaf.engine.Refusal;
import dev.sheaf.engine.route.KeyField.Encoding;
import dev.sheaf.engine.text.TextIndex;
import dev.sheaf.engine.value.Excerpt;
import dev.sheaf.engine.value.FieldPath;
import dev.sheaf.engine.value.Values;
import java.util.ArrayList;
import java.util.List;
import org.bson.BsonDocument;
import org.bson.BsonString;
import org.bson.BsonValue;

/** The fields of a shard key or an index, such as {@code {"status": 1, "created_at": -1}}. */
public record KeyPattern(List<KeyField> fields) {
  /** MongoDB's limit. */
  public static final int MAX_FIELDS = 32;

  public static final KeyPattern ID = new KeyPattern(List.of(KeyField.ID));

  public KeyPattern {
    fields = List.copyOf(fields);
  }

  /** {@code owner} names the pattern in messages, such as "shardKey". */
  public static KeyPattern parse(String owner, BsonDocument pattern) {
    if (pattern.isEmpty() || pattern.size() > MAX_FIELDS) {
      throw invalid(
          "%s has %d fields. Give it from 1 to %d.".formatted(owner, pattern.size(), MAX_FIELDS));
    }
    List<KeyField> fields = new ArrayList<>();
    pattern.forEach((name, kind) -> fields.add(fieldOf(name, kindOf(owner, name, kind))));
    if (fields.stream().filter(KeyField::hashed).count() > 1) {
      throw invalid(owner + " has more than one hashed field. Hash one, and give the others as 1.");
    }
    return new KeyPattern(fields);
  }

  private static KeyField fieldOf(String name, Encoding kind) {
    if (kind == Encoding.TEXT && name.equals(TextIndex.EVERY_FIELD)) {
      return new KeyField(FieldPath.parseLenient(name), kind);
    }
    if (("." + name).endsWith("." + TextIndex.EVERY_FIELD)) {
      throw invalid(
          "Sheaf does not support wildcard keys such as '%s'. Name each field.".formatted(name));
    }
    return new KeyField(FieldPath.parse(name), kind);
  }

  private static Encoding kindOf(String owner, String name, BsonValue kind) {
    for (Encoding each : Encoding.values()) {
      if (Values.equal(kind, each.spelling())) return each;
    }
    throw invalid(
        "'%s' in %s is %s, which is not supported. Use 1, -1, \"hashed\" or, in an index, \"text\", \"2dsphere\" or \"2d\"."
            .formatted(name, owner, Excerpt.of(kind)));
  }

  static Refusal invalid(String detail) {
    return new Refusal(ErrorCode.INVALID_KEY_PATTERN, detail);
  }

  public int size() {
    return fields.size();
  }

  public KeyField field(int position) {
    return fields.get(position);
  }

  public List<FieldPath> paths() {
    return fields.stream().map(KeyField::path).toList();
  }

  public boolean hashed() {
    return fields.stream().anyMatch(KeyField::hashed);
  }

  /** MongoDB's name for an index on these fields, such as {@code status_1_created_at_-1}. */
  public String defaultName() {
    return fields.stream()
        .map(
            each ->
                each.path()
                    + "_"
                    + (each.kind().spelling() instanceof BsonString word
                        ? word.getValue()
                        : each.descending() ? "-1" : "1"))
        .collect(joining("_"));
  }

  public BsonDocument toBson() {
    BsonDocument pattern = new BsonDocument();
    fields.forEach(field -> pattern.put(field.path().toString(), field.kind().spelling()));
    return pattern;
  }

  @Override
  public String toString() {
    return toBson().toJson();
  }
}
