package dev.sheaf.engine.expression;

import dev.sheaf.engine.Flaw;
import dev.sheaf.engine.value.Values;
import java.util.EnumSet;
import org.bson.BsonBinary;
import org.bson.BsonBinarySubType;
import org.bson.BsonBoolean;
import org.bson.BsonDocument;
import org.bson.BsonInt32;
import org.bson.BsonNull;
import org.bson.BsonString;
import org.bson.BsonType;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;

/** Asking for a value's type, and changing it. */
final class TypeOperators {
  private static final int MAX_SUBTYPE = 255;

  private TypeOperators() {}

  static void defineIn(Operators table) {
    table.define("$type", TypeOperators::type);
    table.single("$isNumber", value -> BsonBoolean.valueOf(Arithmetic.isNumber(value)));
    table.define("$convert", TypeOperators::convert);
    table.unary(
        "$toUUID",
        value ->
            toBinary(value, BsonBinarySubType.UUID_STANDARD.getValue(), BinaryFormat.UUID_TEXT));
    for (BsonType target : Conversions.TARGETS) {
      String name = Values.typeName(target);
      table.unary(
          "$to" + Character.toUpperCase(name.charAt(0)) + name.substring(1),
          value -> Conversions.convert(value, target));
    }
  }

  private static Evaluator type(OperatorArguments arguments) {
    Expression operand = arguments.only();
    return scope -> {
      BsonValue value = operand.evaluate(scope);
      return new BsonString(value == null ? "missing" : Values.typeName(value.getBsonType()));
    };
  }

  private record TargetType(BsonType type, byte subtype) {}

  private static Evaluator convert(OperatorArguments arguments) {
    arguments.allow("input", "to", "format", "onError", "onNull");
    Expression input = arguments.required("input");
    OperatorOption<TargetType> to = arguments.option("to", TypeOperators::target);
    Fallbacks fallbacks = Fallbacks.of(arguments);
    OperatorOption<BinaryFormat> format =
        arguments.option("format", BsonNull.VALUE, BinaryFormat::parse);
    return scope -> {
      TargetType target = to.get(scope);
      BinaryFormat form = format.get(scope);
      BsonValue value = Operands.value(input, scope);
      return fallbacks.attempt(
          value, scope, () -> target == null ? BsonNull.VALUE : convert(value, target, form));
    };
  }

  private static BsonValue convert(
      BsonValue value, TargetType target, @Nullable BinaryFormat format) {
    if (target.type() == BsonType.BINARY) return toBinary(value, target.subtype(), format);
    return target.type() == BsonType.STRING && format != null && value instanceof BsonBinary binary
        ? new BsonString(format.write(binary))
        : Conversions.convert(value, target.type());
  }

  private static BsonValue toBinary(BsonValue value, byte subtype, @Nullable BinaryFormat format) {
    if (value instanceof BsonBinary binary && binary.getType() == subtype) return value;
    if (!(value instanceof BsonString text)) {
      throw BadOperand.expected(
          Flaw.UNCONVERTIBLE, "a string, or binary data of the same subtype", value);
    }
    if (format == null) {
      throw new BadOperand(Flaw.MISSING_FIELD, "needs a 'format' to read binary data").at("format");
    }
    return format.read(text, subtype);
  }

  /** Parses a type, given by name or BSON number, alone or as an object's {@code type}. */
  private static TargetType target(BsonValue given) {
    BsonDocument parts = given instanceof BsonDocument object ? object : new BsonDocument();
    BsonValue spec = parts.get("type", given);
    for (BsonType type : EnumSet.complementOf(EnumSet.of(BsonType.END_OF_DOCUMENT))) {
      if (Values.equal(spec, new BsonString(Values.typeName(type)))
          || Values.equal(spec, new BsonInt32((byte) type.getValue()))) {
        return new TargetType(type, subtype(parts.get("subtype", new BsonInt32(0))));
      }
    }
    throw BadOperand.expected(
        spec.isString() ? Flaw.UNKNOWN_VALUE : Flaw.WRONG_TYPE,
        "a type's name or number as 'to'",
        spec);
  }

  private static byte subtype(BsonValue given) {
    try {
      int subtype = Operands.atLeast(0, given);
      if (subtype <= MAX_SUBTYPE) return (byte) subtype;
      throw BadOperand.expected(Flaw.OUT_OF_RANGE, "a subtype of at most " + MAX_SUBTYPE, given);
    } catch (BadOperand bad) {
      throw bad.at("subtype");
    }
  }
}
