package dev.sheaf.engine.update;

import dev.sheaf.engine.expression.Arithmetic;
import dev.sheaf.engine.expression.ItemOrder;
import dev.sheaf.engine.expression.Slices;
import dev.sheaf.engine.filter.Filter;
import dev.sheaf.engine.filter.FilterMatcher;
import dev.sheaf.engine.limit.Deadline;
import dev.sheaf.engine.limit.DeadlineCheck;
import dev.sheaf.engine.update.FieldEdit.Modifier;
import dev.sheaf.engine.value.Collation;
import dev.sheaf.engine.value.Members;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import org.bson.BsonArray;
import org.bson.BsonDocument;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;

/** The operators that add items to an array or take them out. */
final class ArrayModifiers {
  private static final String EACH = "$each";

  /** The operators that start a filter on an item's fields, not a condition on the item. */
  private static final Set<String> FILTER_OPERATORS =
      Set.of("$and", "$or", "$nor", "$not", "$expr", "$comment");

  private ArrayModifiers() {}

  /** Inserts, then sorts, then slices, in whatever order those were written. */
  static Modifier push(UpdateClause clause, Collation collation, Deadline deadline) {
    Members options = Members.of("$push", withEach(clause), EACH, "$position", "$sort", "$slice");
    BsonArray added = options.array(EACH).orElseThrow(() -> options.missing(EACH));
    long position = whole(options, "$position");
    long slice = whole(options, "$slice");
    Optional<ItemOrder> order = options.value("$sort").map(spec -> ItemOrder.parse("$push", spec));
    return (current, now) -> {
      BsonArray items = copyOf(clause, current);
      items.addAll(Slices.position(items, position), added);
      BsonArray sorted = order.map(by -> by.sort(items, collation, deadline)).orElse(items);
      return Slices.of(sorted, Math.min(slice, 0), Math.abs(slice));
    };
  }

  static Modifier addToSet(UpdateClause clause, Collation collation) {
    Members options = Members.of("$addToSet", withEach(clause), EACH);
    BsonArray added = options.array(EACH).orElseThrow(() -> options.missing(EACH));
    return (current, now) -> {
      BsonArray items = copyOf(clause, current);
      Set<BsonValue> absent = setOf(added, collation);
      items.forEach(absent::remove);
      for (BsonValue item : added) {
        if (absent.remove(item)) items.add(item);
      }
      return items;
    };
  }

  static Modifier pop(UpdateClause clause) {
    double end = Arithmetic.isNumber(clause.operand()) ? Arithmetic.doubleOf(clause.operand()) : 0;
    if (Math.abs(end) != 1) throw clause.needs("1 for the last item or -1 for the first");
    return ifPresent(
        clause, items -> Slices.of(items, end < 0 ? 1 : 0, Math.max(0, items.size() - 1)));
  }

  static Modifier pull(UpdateClause clause, Collation collation, Deadline deadline) {
    Predicate<BsonValue> pulled = pulled(clause.operand(), collation, deadline);
    DeadlineCheck deadlineCheck = new DeadlineCheck(deadline);
    return without(
        clause,
        item -> {
          deadlineCheck.step();
          return pulled.test(item);
        });
  }

  static Modifier pullAll(UpdateClause clause, Collation collation) {
    if (!(clause.operand() instanceof BsonArray values)) throw clause.needs("an array");
    return without(clause, setOf(values, collation)::contains);
  }

  private static Predicate<BsonValue> pulled(
      BsonValue condition, Collation collation, Deadline deadline) {
    if (condition instanceof BsonDocument filter && !isConditionOnItem(filter)) {
      FilterMatcher matcher = Filter.parse(filter, collation).matcher(deadline);
      return item -> item instanceof BsonDocument object && matcher.matches(object);
    }
    if (!condition.isDocument() && !condition.isRegularExpression()) {
      return item -> collation.compare(item, condition) == 0;
    }
    FilterMatcher matcher =
        Filter.parse(new BsonDocument("item", condition), collation).matcher(deadline);
    return item -> matcher.matches(new BsonDocument("item", item));
  }

  private static boolean isConditionOnItem(BsonDocument condition) {
    return !condition.isEmpty()
        && Update.isOperator(condition.getFirstKey())
        && !FILTER_OPERATORS.contains(condition.getFirstKey());
  }

  private static Modifier without(UpdateClause clause, Predicate<BsonValue> unwanted) {
    return ifPresent(
        clause, items -> new BsonArray(items.stream().filter(unwanted.negate()).toList()));
  }

  private static Modifier ifPresent(UpdateClause clause, UnaryOperator<BsonArray> change) {
    return (current, now) -> current == null ? null : change.apply(copyOf(clause, current));
  }

  private static BsonArray copyOf(UpdateClause clause, @Nullable BsonValue current) {
    if (current == null) return new BsonArray();
    if (current instanceof BsonArray items) return new BsonArray(items);
    throw clause.fieldIsNot("an array", current);
  }

  /** The operand in its long form, in which a plain value is an {@code $each} of one. */
  private static BsonValue withEach(UpdateClause clause) {
    return clause.operand() instanceof BsonDocument options && options.containsKey(EACH)
        ? options
        : new BsonDocument(EACH, new BsonArray(List.of(clause.operand())));
  }

  /** Reads {@code $position} or {@code $slice}. The default is past the end of any array. */
  private static long whole(Members options, String name) {
    return options.whole(name, -Long.MAX_VALUE, Long.MAX_VALUE).orElse(Long.MAX_VALUE);
  }

  private static Set<BsonValue> setOf(List<BsonValue> values, Collation collation) {
    Set<BsonValue> set = new TreeSet<>(collation::compare);
    set.addAll(values);
    return set;
  }
}
