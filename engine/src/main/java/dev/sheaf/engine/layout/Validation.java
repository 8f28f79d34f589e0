package dev.sheaf.engine.layout;

import dev.sheaf.engine.ErrorCode;
import dev.sheaf.engine.Refusal;
import dev.sheaf.engine.filter.Filter;
import dev.sheaf.engine.limit.Deadline;
import dev.sheaf.engine.value.Members;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.bson.BsonArray;
import org.bson.BsonDocument;
import org.bson.BsonString;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;

/** A collection's validator: a filter that each inserted or updated document must match. */
public final class Validation {
  public static final List<String> FIELDS =
      List.of("validator", "validationLevel", "validationAction");

  /** Every instance must reach the same verdict, so its limit is of work, not of time. */
  private static final int MAX_DEADLINE_CHECKS = 16_384;

  private final BsonDocument validator;
  private final Filter filter;
  private final String level;
  private final String action;

  private Validation(Members definition) {
    validator = definition.document("validator").orElseGet(BsonDocument::new);
    filter = Filter.parse(validator);
    level = definition.choice("validationLevel", "strict", "moderate", "off");
    action = definition.choice("validationAction", "error", "warn");
    if (filter.isRandom()) {
      throw new Refusal(ErrorCode.INVALID_DEFINITION, "A validator cannot use $rand.");
    }
  }

  /** Null if the definition asks for none. */
  static @Nullable Validation parse(Members definition) {
    Validation asked = new Validation(definition);
    boolean isPlain = asked.level.equals("strict") && !asked.onlyWarns();
    return isPlain && asked.validator.isEmpty() ? null : asked;
  }

  /** Whether a document that fails is to be stored all the same. */
  public boolean onlyWarns() {
    return action.equals("warn");
  }

  /** Why the document fails, if it does. {@code old} is the one that it replaces, if any. */
  public Optional<Refusal> faultOf(byte @Nullable [] old, byte[] document) {
    if (level.equals("off")
        || passes(filter, document)
        || (level.equals("moderate") && old != null && !passes(filter, old))) {
      return Optional.empty();
    }
    BsonDocument broken =
        rules().filter(rule -> !passes(Filter.parse(rule), document)).findFirst().orElse(validator);
    return Optional.of(
        new Refusal(
            ErrorCode.VALIDATION_FAILED,
            "The document fails the collection's validator at %s.".formatted(broken.toJson())));
  }

  /** Parts of the validator that each must hold, the most telling first. */
  private Stream<BsonDocument> rules() {
    Stream.Builder<BsonDocument> keywords = Stream.builder();
    if (validator.get("$jsonSchema") instanceof BsonDocument schema) {
      for (BsonValue name : schema.getArray("required", new BsonArray())) {
        keywords.add(new BsonDocument("required", new BsonArray(List.of(name))));
      }
      schema
          .getDocument("properties", new BsonDocument())
          .forEach(
              (name, rule) ->
                  keywords.add(new BsonDocument("properties", new BsonDocument(name, rule))));
    }
    return Stream.concat(
        keywords.build().map(keyword -> new BsonDocument("$jsonSchema", keyword)),
        validator.entrySet().stream()
            .map(each -> new BsonDocument(each.getKey(), each.getValue())));
  }

  /** A document on which the filter is an error, or takes too long, does not pass. */
  private static boolean passes(Filter filter, byte[] document) {
    try {
      return filter
          .matcher(Deadline.afterChecks(MAX_DEADLINE_CHECKS, () -> false))
          .matches(document);
    } catch (Refusal unfit) {
      return false;
    }
  }

  /** The {@link #FIELDS} of a definition. */
  BsonDocument describe() {
    return new BsonDocument("validator", validator)
        .append("validationLevel", new BsonString(level))
        .append("validationAction", new BsonString(action));
  }
}
