package dev.sheaf.engine.aggregate;

import dev.sheaf.engine.expression.Variables;
import dev.sheaf.engine.value.FieldPath;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import org.bson.BsonDocument;
import org.bson.BsonString;
import org.bson.BsonValue;

/** Fields that carry a value from one stage to a later one, and that no answer shows. */
final class HiddenFields {
  private HiddenFields() {}

  /** Starts with a control character, to keep clear of users' names. */
  static String named(String purpose) {
    return "\u0001" + purpose;
  }

  static BsonDocument set(String field, BsonValue expression) {
    return new BsonDocument("$addFields", new BsonDocument(field, expression));
  }

  static BsonDocument unset(String field) {
    return new BsonDocument("$unset", new BsonString(field));
  }

  /** Binding this takes the field out of {@code $$ROOT}. */
  static Variables hiding(String field) {
    BsonValue rest =
        new BsonDocument(
            "$unsetField",
            new BsonDocument("field", new BsonString(field))
                .append("input", new BsonString("$$ROOT")));
    Function<Optional<FieldPath>, BsonValue> root =
        path -> path.<BsonValue>map(inner -> new BsonString("$" + inner)).orElse(rest);
    return new Variables(Map.of("ROOT", root, "CURRENT", root));
  }
}
