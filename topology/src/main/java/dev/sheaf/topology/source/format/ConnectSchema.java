package dev.sheaf.topology.source.format;

import dev.sheaf.engine.value.Documents;
import dev.sheaf.engine.value.Excerpt;
import dev.sheaf.topology.metadata.UnavailableValues;
import java.time.DateTimeException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.bson.BsonArray;
import org.bson.BsonBinary;
import org.bson.BsonDocument;
import org.bson.BsonDouble;
import org.bson.BsonInvalidOperationException;
import org.bson.BsonNull;
import org.bson.BsonString;
import org.bson.BsonValue;

/**
 * A Kafka Connect schema, compiled to a function that gives a value its types. Whatever the schema
 * does not describe stays as it was sent.
 */
interface ConnectSchema {
  ConnectSchema NONE = value -> value;

  BsonValue apply(BsonValue value);

  /** Compiles a schema. {@code field} is the name that error messages use for its value. */
  static ConnectSchema of(BsonValue schema, String field, LogicalTypes types) {
    String name = text(schema, "name");
    ConnectSchema type = types.named(name, schema).orElseGet(() -> literal(schema, field, types));
    return value -> {
      if (value.isNull() || UnavailableValues.PLACEHOLDER.equals(value)) return value;
      try {
        return type.apply(value);
      } catch (BsonInvalidOperationException
          | IllegalArgumentException
          | ArithmeticException
          | DateTimeException unfit) {
        throw SourceFormat.unusable(
            "The schema makes '%s' a %s, which %s is not."
                .formatted(field, name.isEmpty() ? text(schema, "type") : name, Excerpt.of(value)));
      }
    };
  }

  /**
   * The conversion for a logical type that has no parameters, or {@link #NONE} if the name is of
   * none.
   */
  static ConnectSchema named(String name, String field, LogicalTypes types) {
    BsonDocument schema = new BsonDocument("name", new BsonString(name));
    return name.contains("Decimal") || types.named(name, schema).isEmpty()
        ? NONE
        : of(schema, field, types);
  }

  /** The object's field, or BSON null if the field is missing or the value is not an object. */
  static BsonValue member(BsonValue object, String name) {
    BsonValue member = object.isDocument() ? object.asDocument().get(name) : null;
    return member == null ? BsonNull.VALUE : member;
  }

  /** The object's string of that name, or else an empty one. */
  static String text(BsonValue schema, String name) {
    BsonValue member = member(schema, name);
    return member.isString() ? member.asString().getValue() : "";
  }

  private static ConnectSchema literal(BsonValue schema, String field, LogicalTypes types) {
    return switch (text(schema, "type")) {
      case "struct" -> struct(member(schema, "fields"), types);
      case "array" -> each(of(member(schema, "items"), field, types));
      case "map" ->
          map(of(member(schema, "keys"), field, types), of(member(schema, "values"), field, types));
      case "float", "double" -> ConnectSchema::fraction;
      case "bytes" -> value -> new BsonBinary(LogicalTypes.bytesOf(value));
      default -> NONE;
    };
  }

  private static ConnectSchema struct(BsonValue fields, LogicalTypes types) {
    Map<String, ConnectSchema> byName = new HashMap<>();
    for (BsonValue field : fields.isArray() ? fields.asArray() : new BsonArray()) {
      byName.put(text(field, "field"), of(field, text(field, "field"), types));
    }
    return members(name -> byName.getOrDefault(name, NONE));
  }

  /**
   * Connect writes a map as an object if its keys are strings, and otherwise as an array of pairs.
   */
  private static ConnectSchema map(ConnectSchema keys, ConnectSchema values) {
    ConnectSchema object = members(name -> values);
    ConnectSchema pairs =
        each(
            pair -> {
              BsonArray both = pair.asArray();
              if (both.size() != 2) throw new IllegalArgumentException();
              return new BsonArray(List.of(keys.apply(both.get(0)), values.apply(both.get(1))));
            });
    return value -> (value.isArray() ? pairs : object).apply(value);
  }

  private static ConnectSchema members(Function<String, ConnectSchema> schemas) {
    return value -> {
      BsonDocument members = Documents.shallowCopy(value.asDocument());
      members.replaceAll((name, member) -> schemas.apply(name).apply(member));
      return members;
    };
  }

  private static ConnectSchema each(ConnectSchema items) {
    return value -> new BsonArray(value.asArray().stream().map(items::apply).toList());
  }

  /** Converts a float or a double. Connect writes NaN and the infinities as strings. */
  private static BsonValue fraction(BsonValue value) {
    return new BsonDouble(
        value.isString()
            ? Double.parseDouble(value.asString().getValue())
            : value.asNumber().doubleValue());
  }
}
