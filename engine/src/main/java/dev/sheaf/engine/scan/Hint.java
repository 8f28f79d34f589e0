package dev.sheaf.engine.scan;

import static java.util.stream.Collectors.joining;

import dev.sheaf.engine.ErrorCode;
import dev.sheaf.engine.Flaw;
import dev.sheaf.engine.Refusal;
import dev.sheaf.engine.index.IndexSpec;
import dev.sheaf.engine.layout.CollectionLayout;
import dev.sheaf.engine.value.Excerpt;
import dev.sheaf.engine.value.Values;
import java.util.List;
import java.util.Optional;
import org.bson.BsonDocument;
import org.bson.BsonInt32;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;

/**
 * A client's choice of access path, which never changes an answer or its order. A shard that lacks
 * the index chooses for itself.
 *
 * @param spec the hint as BSON: an index's name or key pattern, {@code {"$natural": 1}} for no
 *     index, or an empty object for no hint
 */
public record Hint(BsonValue spec) {
  public static final Hint NONE = new Hint(new BsonDocument());

  private static final String NATURAL = "$natural";

  public Hint {
    if (!spec.isString() && !spec.isDocument()) throw malformed(spec);
    if (spec instanceof BsonDocument fields && fields.containsKey(NATURAL)) {
      BsonValue direction = fields.get(NATURAL);
      boolean isDirection =
          Values.equal(direction, new BsonInt32(1)) || Values.equal(direction, new BsonInt32(-1));
      if (fields.size() > 1 || !isDirection) throw malformed(spec);
    }
  }

  /** The hint in a request's or a task's field, which may be missing. */
  public static Hint of(@Nullable BsonValue spec) {
    return spec == null ? NONE : new Hint(spec);
  }

  public boolean isNone() {
    return spec instanceof BsonDocument fields && fields.isEmpty();
  }

  /** Refuses a hint that names none of the collection's indexes, or only a hidden one. */
  public void check(CollectionLayout layout) {
    if (isNone() || isNatural() || indexIn(layout).isPresent()) return;
    List<IndexSpec> indexes = layout.listedIndexes();
    throw new Refusal(
        ErrorCode.INVALID_HINT,
        "The hint %s names %s of '%s'. Give the name or the key of one of these: %s."
            .formatted(
                Excerpt.of(spec),
                indexes.stream().anyMatch(this::names) ? "a hidden index" : "no index",
                layout.name(),
                indexes.stream()
                    .filter(index -> !index.hidden())
                    .map(IndexSpec::name)
                    .collect(joining(", "))));
  }

  boolean isNatural() {
    return spec instanceof BsonDocument fields && fields.containsKey(NATURAL);
  }

  /** The index that it names, unless the layout lacks it or hides it. */
  Optional<IndexSpec> indexIn(CollectionLayout layout) {
    if (isNone() || isNatural()) return Optional.empty();
    return layout.listedIndexes().stream()
        .filter(each -> !each.hidden() && names(each))
        .findFirst();
  }

  private boolean names(IndexSpec index) {
    return spec.isString()
        ? spec.asString().getValue().equals(index.name())
        : Values.equal(spec, index.key().toBson());
  }

  private static Refusal malformed(BsonValue spec) {
    return new Refusal(
            ErrorCode.INVALID_HINT,
            "%s is not a hint. Give an index's name, its key, or {\"$natural\": 1} to use no index."
                .formatted(Excerpt.of(spec)))
        .because(spec.isDocument() ? Flaw.UNKNOWN_VALUE : Flaw.WRONG_TYPE)
        .at("hint");
  }
}
