package dev.sheaf.engine.expression;

import dev.sheaf.engine.Flaw;
import dev.sheaf.engine.geo.Nearness;
import dev.sheaf.engine.text.TextSearch;
import dev.sheaf.engine.value.Documents;
import dev.sheaf.engine.value.Sha256;
import org.bson.BsonBinary;
import org.bson.BsonBoolean;
import org.bson.BsonDouble;
import org.bson.BsonString;
import org.bson.BsonValue;

/** Operators that the router writes into a query, in place of what only it can resolve. */
public final class InternalOperators {
  /** Takes a value, and gives its {@link Collation#keyOf key}. */
  public static final String COLLATION_KEY = "$_collationKey";

  /** Takes a bound {@link TextSearch}, and reads the whole document. */
  public static final String TEXT_MATCH = "$_textMatch";

  /** Takes an object, and gives its {@link #digestOf digest}. */
  public static final String DIGEST = "$_digest";

  private static final BsonValue ROOT = new BsonString("$$ROOT");

  private InternalOperators() {}

  public record TextMatch(TextSearch search, Expression document) implements Evaluator {
    @Override
    public BsonValue evaluate(EvaluationScope scope) {
      return BsonBoolean.valueOf(search.matches(Operands.object(Operands.value(document, scope))));
    }
  }

  /** Tells documents apart by their bytes, where a comparison takes 1 and 1.0 for the same. */
  public static BsonBinary digestOf(byte[] document) {
    return new BsonBinary(Sha256.of(document));
  }

  static void defineIn(Operators table) {
    table.define(
        DIGEST,
        arguments -> {
          Expression operand = arguments.only();
          return scope ->
              digestOf(Documents.bytesOf(Operands.object(Operands.value(operand, scope))));
        });
    table.define(
        COLLATION_KEY,
        arguments -> {
          Expression operand = arguments.only();
          return scope -> {
            BsonValue value = Operands.read(operand, scope);
            return value == null ? null : scope.collation().keyOf(value);
          };
        });
    table.define(
        TEXT_MATCH,
        arguments -> new TextMatch(new TextSearch(arguments.spec()), arguments.parse(ROOT)));
    table.define(
        TextSearch.SCORE,
        arguments -> {
          TextSearch search = new TextSearch(arguments.spec());
          Expression document = arguments.parse(ROOT);
          return scope ->
              new BsonDouble(search.scoreOf(Operands.object(Operands.value(document, scope))));
        });
    table.define(
        Nearness.DISTANCE,
        arguments -> {
          Nearness nearness = Nearness.parse(arguments.spec());
          Expression document = arguments.parse(ROOT);
          return scope ->
              new BsonDouble(nearness.distanceOf(Operands.object(Operands.value(document, scope))));
        });
    table.define(
        Nearness.LOCATION,
        arguments -> {
          Nearness nearness = Nearness.parse(arguments.spec());
          Expression document = arguments.parse(ROOT);
          return scope -> nearness.locationIn(Operands.object(Operands.value(document, scope)));
        });
    table.define(
        "$meta",
        arguments -> {
          throw new BadOperand(
              arguments.spec().isString() ? Flaw.UNKNOWN_VALUE : Flaw.NOT_STRING,
              "takes only \"textScore\", in a query whose first filter has $text, and before any group");
        });
  }
}
