package dev.sheaf.engine.update;

import dev.sheaf.engine.Refusal;
import dev.sheaf.engine.value.FieldPath;
import org.bson.BsonValue;

/** One {@code {operator: {path: operand}}} of an update, with helpers that word its refusals. */
record UpdateClause(String operator, FieldPath path, BsonValue operand) {
  Refusal needs(String what) {
    return needs(what, operand);
  }

  Refusal needs(String what, BsonValue got) {
    return UpdateErrors.invalid(
            "%s on '%s' needs %s, but got %s."
                .formatted(operator, path, what, UpdateErrors.shown(got)))
        .within(operator);
  }

  Refusal fieldIsNot(String what, BsonValue current) {
    return UpdateErrors.inapplicable(
            "%s needs %s at '%s', but the document has %s. Use $set, or filter such documents out."
                .formatted(operator, what, path, UpdateErrors.shown(current)))
        .within(operator);
  }
}
