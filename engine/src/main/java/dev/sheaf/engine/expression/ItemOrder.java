package dev.sheaf.engine.expression;

import dev.sheaf.engine.ErrorCode;
import dev.sheaf.engine.Flaw;
import dev.sheaf.engine.Refusal;
import dev.sheaf.engine.limit.Deadline;
import dev.sheaf.engine.limit.DeadlineCheck;
import dev.sheaf.engine.value.Collation;
import dev.sheaf.engine.value.Documents;
import dev.sheaf.engine.value.Excerpt;
import dev.sheaf.engine.value.FieldPath;
import dev.sheaf.engine.value.Values;
import java.util.ArrayList;
import java.util.List;
import org.bson.BsonArray;
import org.bson.BsonDocument;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;

/** The order that {@code $sortArray} and {@code $push} put an array's items in. */
public final class ItemOrder {
  /** MongoDB's limit for a sort. */
  private static final int MAX_FIELDS = 32;

  /**
   * The deadline steps charged for the comparisons between two checks of a {@link DeadlineCheck}.
   */
  private static final int STEPS_PER_CHECK = 1024;

  /** One sort criterion. A null path stands for the whole item. */
  private record Criterion(@Nullable FieldPath path, int direction) {}

  private record KeyedItem(List<BsonValue> keys, BsonValue item) {}

  private final List<Criterion> criteria;

  private ItemOrder(List<Criterion> criteria) {
    this.criteria = criteria;
  }

  /** Parses 1, -1, or an object that gives 1 or -1 for each path. */
  public static ItemOrder parse(String operator, BsonValue spec) {
    if (!(spec instanceof BsonDocument fields)) {
      return new ItemOrder(List.of(new Criterion(null, direction(operator, spec, spec))));
    }
    if (fields.isEmpty() || fields.size() > MAX_FIELDS) throw invalid(operator, spec);
    List<Criterion> criteria = new ArrayList<>();
    Documents.forEach(
        fields,
        (path, value) ->
            criteria.add(new Criterion(FieldPath.parse(path), direction(operator, value, spec))));
    return new ItemOrder(criteria);
  }

  /** A sorted copy, in which ties keep their order. */
  public BsonArray sort(List<BsonValue> items, Collation collation, Deadline deadline) {
    DeadlineCheck deadlineCheck = new DeadlineCheck(() -> deadline.spend(STEPS_PER_CHECK));
    return new BsonArray(
        items.stream()
            .map(
                item ->
                    new KeyedItem(
                        criteria.stream().map(by -> collation.keyOf(key(item, by.path()))).toList(),
                        item))
            .sorted(
                (left, right) -> {
                  deadlineCheck.step();
                  return compare(left, right);
                })
            .map(KeyedItem::item)
            .toList());
  }

  private int compare(KeyedItem left, KeyedItem right) {
    for (int i = 0; i < criteria.size(); i++) {
      int order = Values.compare(left.keys().get(i), right.keys().get(i));
      if (order != 0) return Integer.signum(order) * criteria.get(i).direction();
    }
    return 0;
  }

  /** An item's sort key. The path enters an array only through a numeric index. */
  private static BsonValue key(BsonValue item, @Nullable FieldPath path) {
    if (path == null) return item;
    BsonValue value = item.isDocument() ? item : null;
    for (int part = 0; part < path.length(); part++) {
      int index = path.arrayIndex(part);
      if (value instanceof BsonArray array && index >= 0 && index < array.size()) {
        value = array.get(index);
      } else {
        value = value instanceof BsonDocument object ? Documents.member(object, path, part) : null;
      }
    }
    return Operands.orNull(value);
  }

  private static int direction(String operator, BsonValue value, BsonValue spec) {
    double direction = Arithmetic.isNumber(value) ? Arithmetic.doubleOf(value) : 0;
    if (Math.abs(direction) != 1) throw invalid(operator, spec);
    return (int) direction;
  }

  private static Refusal invalid(String operator, BsonValue spec) {
    return new Refusal(
            ErrorCode.INVALID_SORT,
            "%s sorts by 1, -1, or an object of 1 to %d paths that each have 1 or -1, but got %s."
                .formatted(operator, MAX_FIELDS, Excerpt.of(spec)))
        .because(
            spec.isDocument()
                ? Flaw.UNKNOWN_VALUE
                : Arithmetic.isNumber(spec) ? Flaw.OUT_OF_RANGE : Flaw.WRONG_TYPE)
        .at("sortBy");
  }
}
