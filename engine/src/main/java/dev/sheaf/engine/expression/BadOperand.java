package dev.sheaf.engine.expression;

import dev.sheaf.engine.ErrorCode;
import dev.sheaf.engine.Flaw;
import dev.sheaf.engine.Refusal;
import dev.sheaf.engine.value.Excerpt;
import dev.sheaf.engine.value.Values;
import java.util.List;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;

/**
 * Thrown by an operator for a bad operand. The operator's call turns it into a refusal that names
 * the operator.
 */
final class BadOperand extends RuntimeException {
  private static final long serialVersionUID = 1L;

  private final Flaw flaw;
  private transient @Nullable BsonValue operand;
  private @Nullable String argument;

  /** {@code complaint} continues a sentence that starts with the operator's name. */
  BadOperand(Flaw flaw, String complaint) {
    super(complaint, null, false, false);
    this.flaw = flaw;
  }

  static BadOperand expected(Flaw flaw, String what, @Nullable BsonValue got) {
    String shown =
        got == null
            ? "a missing value"
            : Values.typeName(got.getBsonType()) + " " + Excerpt.of(got);
    BadOperand bad = new BadOperand(flaw, "needs %s, but got %s".formatted(what, shown));
    bad.operand = got;
    return bad;
  }

  /** Names the argument at fault, unless one is named already. */
  BadOperand at(String name) {
    if (argument == null) argument = name;
    return this;
  }

  /** Names the argument by its position among these, from 1. */
  @SuppressWarnings("ReferenceEquality") // Two arguments may be equal, and only one at fault.
  BadOperand among(List<BsonValue> values) {
    for (int index = 0; index < values.size(); index++) {
      if (values.get(index) == operand) return at(Integer.toString(index + 1));
    }
    return this;
  }

  Refusal refusal(String operator) {
    Refusal refusal =
        new Refusal(ErrorCode.INVALID_OPERAND, "%s %s.".formatted(operator, getMessage()))
            .because(flaw);
    return (argument == null ? refusal : refusal.at(argument)).within(operator);
  }
}
