package dev.sheaf.engine.index;

import dev.sheaf.engine.ErrorCode;
import dev.sheaf.engine.Refusal;
import dev.sheaf.engine.filter.Condition;
import dev.sheaf.engine.filter.Filter;
import dev.sheaf.engine.filter.FilterMatcher;
import dev.sheaf.engine.geo.GeoIndex;
import dev.sheaf.engine.limit.Deadline;
import dev.sheaf.engine.route.Implication;
import dev.sheaf.engine.route.KeyField;
import dev.sheaf.engine.route.KeyPattern;
import dev.sheaf.engine.text.TextIndex;
import dev.sheaf.engine.value.Collation;
import dev.sheaf.engine.value.FieldPath;
import dev.sheaf.engine.value.Members;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.bson.BsonBoolean;
import org.bson.BsonDocument;
import org.bson.BsonInt32;
import org.jspecify.annotations.Nullable;

/**
 * Which documents an index holds, how it compares strings, and when its documents expire.
 * Immutable.
 */
public final class IndexOptions {
  static final List<String> NAMES =
      Stream.of(
              List.of("sparse", "partialFilterExpression", "expireAfterSeconds", "collation"),
              TextIndex.OPTIONS,
              GeoIndex.OPTIONS)
          .flatMap(List::stream)
          .toList();
  static final IndexOptions NONE =
      new IndexOptions(KeyPattern.ID, Members.of("an index", new BsonDocument()));

  private final BsonDocument described = new BsonDocument();

  /** The documents that it holds. */
  private final Filter held;

  private final FilterMatcher matcher;
  private final Optional<Long> expireAfterSeconds;
  private final Collation collation;
  private final @Nullable TextIndex text;
  private final @Nullable GeoIndex geo;
  private final KeyPattern entryKey;

  IndexOptions(KeyPattern key, Members definition) {
    boolean sparse = definition.flag("sparse", false);
    collation = Collation.parse(definition.value("collation").orElse(null));
    Optional<BsonDocument> filter = definition.document("partialFilterExpression");

    expireAfterSeconds = definition.whole("expireAfterSeconds", 0, Integer.MAX_VALUE);
    List<String> textFields =
        key.fields().stream()
            .filter(field -> field.kind() == KeyField.Encoding.TEXT)
            .map(field -> field.path().toString())
            .toList();
    text = textFields.isEmpty() ? null : TextIndex.parse(textFields, definition);
    List<KeyField> geoFields = key.fields().stream().filter(KeyField::isGeospatial).toList();
    geo =
        geoFields.isEmpty()
            ? null
            : GeoIndex.parse(
                geoFields.get(0).kind() == KeyField.Encoding.SPHERE,
                geoFields.stream().map(KeyField::path).toList(),
                definition);
    if (text != null) {
      entryKey =
          new KeyPattern(
              List.of(
                  new KeyField(TextIndex.TERM, KeyField.Encoding.ASCENDING),
                  new KeyField(TextIndex.SCORE, KeyField.Encoding.DESCENDING)));
    } else if (geo != null) {
      entryKey = new KeyPattern(geoFields.subList(0, 1));
    } else {
      entryKey =
          new KeyPattern(
              key.fields().stream()
                  .map(field -> new KeyField(field.path(), field.kind(), collation))
                  .toList());
    }
    held =
        sparse && !derivesEntries()
            ? new Filter.Or(
                key.paths().stream()
                    .<Filter>map(path -> new Filter.Field(path, new Condition.Exists()))
                    .toList())
            : Filter.parse(filter.orElseGet(BsonDocument::new), collation);
    matcher = held.matcher(Deadline.never());
    if (sparse) described.put("sparse", BsonBoolean.TRUE);
    filter.ifPresent(given -> described.put("partialFilterExpression", given));
    expireAfterSeconds.ifPresent(
        seconds -> described.put("expireAfterSeconds", new BsonInt32(seconds.intValue())));
    if (!collation.isSimple()) described.put("collation", collation.describe());
    if (text != null) described.putAll(text.describe());
    if (geo != null) described.putAll(geo.options());
    check(key, definition);
  }

  private void check(KeyPattern key, Members definition) {
    if (described.containsKey("sparse") && described.containsKey("partialFilterExpression")) {
      throw invalid(
          "An index cannot be both sparse and partial. Put {\"$exists\": true} in its filter.");
    }
    if (!isPositive(held)) {
      throw invalid(
          "partialFilterExpression takes values, $eq, $in, ranges, $type, \"$exists\": true, $and and $or.");
    }
    if (expireAfterSeconds.isPresent()
        && (key.size() > 1
            || key.hashed()
            || derivesEntries()
            || key.paths().contains(FieldPath.ID))) {
      throw invalid(
          "expireAfterSeconds needs an index on one date field other than _id, given as 1 or -1.");
    }
    if (text == null
        && TextIndex.OPTIONS.stream().anyMatch(name -> definition.value(name).isPresent())) {
      throw invalid(
          "%s are for a text index. Give a field of the key as \"text\"."
              .formatted(TextIndex.OPTIONS));
    }
    if (text != null
        && (definition.flag("unique", false) || key.hashed() || !collation.isSimple())) {
      throw invalid("A text index cannot be unique or hashed, or have a collation.");
    }
    if (geo == null
        && GeoIndex.OPTIONS.stream().anyMatch(name -> definition.value(name).isPresent())) {
      throw invalid("%s are for a 2d or a 2dsphere index.".formatted(GeoIndex.OPTIONS));
    }
    if (geo != null && (definition.flag("unique", false) || key.hashed() || text != null)) {
      throw invalid("A geospatial index cannot be unique or hashed, or have a text field.");
    }
    if (key.fields().stream().anyMatch(field -> field.kind() == KeyField.Encoding.PLANE)
        && (key.field(0).kind() != KeyField.Encoding.PLANE
            || key.fields().stream().filter(KeyField::isGeospatial).count() > 1)) {
      throw invalid("A 2d field must come first in its index, and be its only geospatial field.");
    }
  }

  public boolean areNone() {
    return described.isEmpty() && geo == null;
  }

  /** Whether its entries are terms or cells, of which a document may have any number. */
  public boolean derivesEntries() {
    return text != null || geo != null;
  }

  public @Nullable GeoIndex geo() {
    return geo;
  }

  public Optional<Long> expireAfterSeconds() {
    return expireAfterSeconds;
  }

  public Collation collation() {
    return collation;
  }

  public @Nullable TextIndex text() {
    return text;
  }

  /** Whether two indexes on one key would have the same entries. */
  public boolean holdSameAs(IndexOptions other) {
    return held.equals(other.held) && collation.equals(other.collation);
  }

  /** Whether the index is sure to have every document that the filter matches. */
  public boolean holdAllOf(Filter filter) {
    return Implication.holds(filter, held);
  }

  boolean hold(byte[] document) {
    return matcher.matches(document);
  }

  KeyPattern entryKey() {
    return entryKey;
  }

  BsonDocument describe() {
    return described;
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof IndexOptions options && described.equals(options.described);
  }

  @Override
  public int hashCode() {
    return described.hashCode();
  }

  private static boolean isPositive(Filter filter) {
    if (filter instanceof Filter.Or or) {
      return or.clauses().stream().allMatch(IndexOptions::isPositive);
    }
    if (filter instanceof Filter.And and) {
      return and.clauses().stream().allMatch(IndexOptions::isPositive);
    }
    if (!(filter instanceof Filter.Field field)) return false;
    Condition condition = field.condition().uncollated();
    return condition instanceof Condition.Compare
        || condition instanceof Condition.In
        || condition instanceof Condition.Exists
        || condition instanceof Condition.Type;
  }

  private static Refusal invalid(String detail) {
    return new Refusal(ErrorCode.INVALID_INDEX, detail);
  }
}
