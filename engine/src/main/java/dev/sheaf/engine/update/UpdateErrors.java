package dev.sheaf.engine.update;

import dev.sheaf.engine.ErrorCode;
import dev.sheaf.engine.Flaw;
import dev.sheaf.engine.Refusal;
import dev.sheaf.engine.value.Documents;
import dev.sheaf.engine.value.Excerpt;
import dev.sheaf.engine.value.FieldPath;
import dev.sheaf.engine.value.Values;
import org.bson.BsonDocument;
import org.bson.BsonValue;

/** The refusals that the parts of an update share. */
final class UpdateErrors {
  private UpdateErrors() {}

  /** The update is wrong whatever the document. */
  static Refusal invalid(String detail) {
    return new Refusal(ErrorCode.INVALID_UPDATE, detail);
  }

  /** The update does not fit this document. */
  static Refusal inapplicable(String detail) {
    return new Refusal(ErrorCode.UPDATE_NOT_APPLICABLE, detail);
  }

  static Refusal mixed(String operator, String field) {
    return invalid(
        ("An update has both the operator %s and the field '%s'. Put the field under $set, or send"
                + " a replacement with no operators.")
            .formatted(operator, field));
  }

  static Refusal collision(FieldPath one, FieldPath other) {
    return new Refusal(
            ErrorCode.PATH_COLLISION,
            "The update would write both '%s' and '%s', which overlap. Keep one of them."
                .formatted(one, other))
        .because(Flaw.OVERLAP);
  }

  static Refusal tooLarge() {
    return new Refusal(
        ErrorCode.DOCUMENT_TOO_LARGE,
        "The update would make a document larger than %d bytes. Keep the rest in other documents."
            .formatted(Documents.MAX_BYTES));
  }

  /** An operator's argument, which must be an object. */
  static BsonDocument object(String operator, BsonValue argument) {
    if (argument instanceof BsonDocument object) return Documents.shallowCopy(object);
    throw invalid("%s needs an object of fields, but got %s.".formatted(operator, shown(argument)));
  }

  static String shown(BsonValue value) {
    return Values.typeName(value.getBsonType()) + " " + Excerpt.of(value);
  }
}
