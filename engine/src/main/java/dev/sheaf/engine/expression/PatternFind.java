package dev.sheaf.engine.expression;

import dev.sheaf.engine.regex.Regex;
import org.bson.BsonNull;
import org.bson.BsonValue;

/** {@code $regexFind} with a constant pattern, which vectors can run on bytes. */
public record PatternFind(Expression input, Regex regex) implements Evaluator {
  @Override
  public BsonValue evaluate(EvaluationScope scope) {
    BsonValue text = Operands.value(input, scope);
    return text.isNull()
        ? BsonNull.VALUE
        : RegexOperators.findFirst(Operands.string(text), regex, scope);
  }
}
