package dev.sheaf.engine.expression;

import dev.sheaf.engine.Flaw;
import dev.sheaf.engine.value.Documents;
import java.util.List;
import java.util.Set;
import org.bson.BsonArray;
import org.bson.BsonDocument;
import org.bson.BsonInt32;
import org.bson.BsonNull;
import org.bson.BsonString;
import org.bson.BsonValue;

/** Operators on objects, whose field names here may hold dots and dollars. */
final class ObjectOperators {
  private ObjectOperators() {}

  static void defineIn(Operators table) {
    table.positional("$mergeObjects", 0, OperatorArguments.ANY_NUMBER, ObjectOperators::merge);
    table.unary("$objectToArray", ObjectOperators::toPairs);
    table.unary("$arrayToObject", ObjectOperators::fromPairs);
    table.unary(
        "$bsonSize", value -> new BsonInt32(Documents.bytesOf(Operands.object(value)).length));
    table.define("$getField", ObjectOperators::getField);
    table.define(
        "$setField",
        arguments -> {
          arguments.allow("field", "input", "value");
          return setField(arguments, arguments.required("value"));
        });
    table.define(
        "$unsetField",
        arguments -> {
          arguments.allow("field", "input");
          return setField(arguments, new Expression.Missing());
        });
  }

  private static BsonValue merge(List<BsonValue> values, EvaluationScope scope) {
    BsonDocument merged = new BsonDocument();
    for (BsonValue value : SummaryOperators.itemsOf(values)) {
      scope.step();
      if (!value.isNull()) Documents.forEach(Operands.object(value), merged::put);
    }
    return merged;
  }

  private static BsonValue toPairs(BsonValue value) {
    BsonArray pairs = new BsonArray();
    Documents.forEach(
        Operands.object(value),
        (name, member) ->
            pairs.add(new BsonDocument("k", new BsonString(name)).append("v", member)));
    return pairs;
  }

  private static BsonValue fromPairs(BsonValue value) {
    BsonArray pairs = Operands.array(value);
    BsonDocument object = new BsonDocument();
    for (BsonValue pair : pairs) {
      BsonValue first = pairs.get(0);
      try {
        if (pair instanceof BsonArray two && two.size() == 2 && first.isArray()) {
          object.put(fieldName(two.get(0)), two.get(1));
        } else if (pair instanceof BsonDocument named
            && named.keySet().equals(Set.of("k", "v"))
            && first.isDocument()) {
          object.put(fieldName(Operands.orNull(named.get("k"))), named.get("v"));
        } else {
          boolean isAlike = pair.getBsonType() == first.getBsonType();
          throw BadOperand.expected(
              isAlike ? Flaw.WRONG_COUNT : Flaw.CONFLICT,
              "items that are all [name, value] or all {k, v}",
              pair);
        }
      } catch (BadOperand bad) {
        throw bad.at(first.isArray() ? "[name, value]" : first.isDocument() ? "{k, v}" : "item");
      }
    }
    return object;
  }

  private static Evaluator getField(OperatorArguments arguments) {
    boolean named = arguments.areNamed();
    if (named) arguments.allow("field", "input");
    Expression field = named ? arguments.required("field") : arguments.parse(arguments.spec());
    Expression input =
        named ? arguments.required("input") : arguments.parse(new BsonString("$$CURRENT"));
    return scope -> {
      String name = Operands.string(Operands.value(field, scope));
      BsonValue from = input.evaluate(scope);
      if (from == null || from.isNull()) return from;
      return from instanceof BsonDocument object ? scope.members().member(object, name) : null;
    };
  }

  private static Evaluator setField(OperatorArguments arguments, Expression member) {
    String name = arguments.option("field", ObjectOperators::fieldName).constant();
    if (name == null) throw new BadOperand(Flaw.NOT_CONSTANT, "needs a constant string as 'field'");
    OperatorOption<BsonDocument> input = arguments.option("input", Operands::object);
    return scope -> {
      BsonDocument object = input.get(scope);
      if (object == null) return BsonNull.VALUE;
      BsonDocument changed = Documents.shallowCopy(object);
      BsonValue value = member.evaluate(scope);
      if (value != null) return changed.append(name, value);
      changed.remove(name);
      return changed;
    };
  }

  private static String fieldName(BsonValue value) {
    String name = Operands.string(value);
    if (name.indexOf('\0') >= 0) {
      throw BadOperand.expected(Flaw.NUL_IN_NAME, "a field name without NUL", value);
    }
    return name;
  }
}
