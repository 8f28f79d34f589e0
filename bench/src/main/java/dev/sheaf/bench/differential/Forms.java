package dev.sheaf.bench.differential;

import static java.util.stream.Collectors.joining;

import java.math.BigDecimal;
import java.math.MathContext;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.bson.BsonArray;
import org.bson.BsonDocument;
import org.bson.BsonString;
import org.bson.BsonValue;

/** Rewrites values, mostly so that two right answers look alike. */
final class Forms {
  /** By the grammars' convention, an array in a field so named has no specified order. */
  private static final String BAG = "bag";

  /** Few enough digits that two right numbers sort to the same place. */
  private static final MathContext SORTED_DIGITS = new MathContext(9);

  private Forms() {}

  /** With each {@code "@name"} replaced by the collection's real name. */
  static BsonDocument withNames(BsonDocument request, String prefix) {
    return withStrings(request, text -> text.startsWith("@") ? prefix + text.substring(1) : text)
        .asDocument();
  }

  static BsonValue withStrings(BsonValue value, UnaryOperator<String> change) {
    return value.isString()
        ? new BsonString(change.apply(value.asString().getValue()))
        : withMembers(value, member -> withStrings(member, change));
  }

  static Stream<String> strings(BsonValue value) {
    if (value.isString()) return Stream.of(value.asString().getValue());
    if (value.isArray()) return value.asArray().stream().flatMap(Forms::strings);
    if (value.isDocument()) return value.asDocument().values().stream().flatMap(Forms::strings);
    return Stream.empty();
  }

  /** With the fields of every object in the order of their names. */
  static BsonValue byName(BsonValue value) {
    BsonValue inner = withMembers(value, Forms::byName);
    if (!inner.isDocument()) return inner;
    BsonDocument sorted = new BsonDocument();
    sorted.putAll(new TreeMap<>(inner.asDocument()));
    return sorted;
  }

  /** With the items of every bag in one fixed order. */
  static BsonValue withSortedBags(BsonValue value) {
    BsonValue inner = withMembers(value, Forms::withSortedBags);
    if (inner instanceof BsonDocument document) {
      document.replaceAll(
          (name, member) ->
              name.startsWith(BAG) && member.isArray() ? sorted(member.asArray()) : member);
    }
    return inner;
  }

  /** Equal numbers of different types go by their types, so that those can still be compared. */
  private static BsonArray sorted(List<BsonValue> items) {
    return new BsonArray(
        items.stream()
            .map(item -> Map.entry(sortKey(item, false) + " " + sortKey(item, true), item))
            .sorted(Comparator.comparing(Map.Entry::getKey))
            .map(Map.Entry::getValue)
            .toList());
  }

  private static String sortKey(BsonValue value, boolean typed) {
    if (value.isArray()) {
      return value.asArray().stream()
          .map(item -> sortKey(item, typed))
          .collect(joining(",", "[", "]"));
    }
    if (value.isDocument()) {
      return value.asDocument().entrySet().stream()
          .map(member -> member.getKey() + ":" + sortKey(member.getValue(), typed))
          .collect(joining(",", "{", "}"));
    }
    // Sheaf's JSON does not show an integer's width.
    if (value.isInt32() || value.isInt64()) {
      return sortKey(Long.toString(value.asNumber().longValue()), typed ? "i" : "");
    }
    if (value.isDouble()) {
      return sortKey(Double.toString(value.asDouble().getValue()), typed ? "f" : "");
    }
    if (value.isDecimal128()) {
      return sortKey(value.asDecimal128().getValue().toString(), typed ? "d" : "");
    }
    return value.toString();
  }

  private static String sortKey(String number, String type) {
    if (!type.isEmpty() || number.equals("NaN") || number.endsWith("Infinity")) {
      return type + number;
    }
    return new BigDecimal(number, SORTED_DIGITS).stripTrailingZeros().toString();
  }

  /** A copy of an array or an object with each member changed, or any other value as it is. */
  private static BsonValue withMembers(BsonValue value, UnaryOperator<BsonValue> change) {
    if (value.isArray()) return new BsonArray(value.asArray().stream().map(change).toList());
    if (!value.isDocument()) return value;
    BsonDocument copy = new BsonDocument();
    value.asDocument().forEach((name, member) -> copy.put(name, change.apply(member)));
    return copy;
  }
}
