package dev.sheaf.engine.filter;

import dev.sheaf.engine.geo.Area;
import dev.sheaf.engine.limit.Deadline;
import dev.sheaf.engine.regex.Regex;
import dev.sheaf.engine.value.Collation;
import java.util.List;
import java.util.Set;
import org.bson.BsonType;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;

/** What a filter asks of a field's value. */
public sealed interface Condition {
  /** A test of one value as a whole. The caller goes through an array's items. */
  ValuePredicate test(Deadline deadline);

  /** Whether an array at the end of the path is tried item by item, as well as whole. */
  default boolean triesItems() {
    return true;
  }

  /** Whether its verdict depends on the order or the equality of strings. */
  default boolean comparesStrings() {
    if (this instanceof In in) return in.values().stream().anyMatch(Collation::holdsStrings);
    return this instanceof Matches
        || (this instanceof Compare compare && Collation.holdsStrings(compare.operand()));
  }

  /** The condition as it was written, whatever its collation. */
  default Condition uncollated() {
    return this;
  }

  /**
   * A comparison or a list under a collation. {@code onKeys} is the same with its operands' keys.
   */
  record Collated(Condition uncollated, Condition onKeys, Collation collation)
      implements Condition {
    @Override
    public ValuePredicate test(Deadline deadline) {
      ValuePredicate keys = onKeys.test(deadline);
      return value -> keys.test(value == null ? null : collation.keyOf(value));
    }
  }

  /**
   * Holds only within the operand's type rank, and for NaN only against NaN. Missing counts as
   * null. MinKey and MaxKey as operands compare with every type.
   */
  record Compare(Comparison op, BsonValue operand) implements Condition {
    @Override
    public ValuePredicate test(Deadline deadline) {
      return ComparisonPredicate.of(op, operand);
    }
  }

  /** Equals one of two or more values, which are distinct and in order. Missing counts as null. */
  final class In implements Condition {
    private final List<BsonValue> values;

    /** Built once, since each shard's column scan asks for it and the list may be long. */
    private final ValuePredicate test;

    In(List<BsonValue> values) {
      this.values = values;
      this.test = new InPredicate(values);
    }

    public List<BsonValue> values() {
      return values;
    }

    @Override
    public ValuePredicate test(Deadline deadline) {
      return test;
    }

    @Override
    public boolean equals(@Nullable Object other) {
      return other instanceof In in && values.equals(in.values);
    }

    @Override
    public int hashCode() {
      return values.hashCode();
    }
  }

  record Exists() implements Condition {
    @Override
    public ValuePredicate test(Deadline deadline) {
      return ValuePredicates.ofType(Set.of(BsonType.values()));
    }
  }

  record Type(Set<BsonType> types) implements Condition {
    @Override
    public ValuePredicate test(Deadline deadline) {
      return ValuePredicates.ofType(types);
    }
  }

  /** Holds for a string that the pattern is found in, and for the same pattern as a value. */
  record Matches(Regex regex) implements Condition {
    @Override
    public ValuePredicate test(Deadline deadline) {
      return ValuePredicates.matching(regex, deadline);
    }
  }

  record Mod(long divisor, long remainder) implements Condition {
    @Override
    public ValuePredicate test(Deadline deadline) {
      return ValuePredicates.remainder(divisor, remainder);
    }
  }

  /** {@code $bitsAllSet}, {@code $bitsAnySet}, {@code $bitsAllClear} or {@code $bitsAnyClear}. */
  record Bits(List<Integer> positions, boolean all, boolean set) implements Condition {
    @Override
    public ValuePredicate test(Deadline deadline) {
      return ValuePredicates.bits(this, deadline);
    }
  }

  /** {@code $geoWithin}, {@code $geoIntersects}, or the reach of {@code $near}. */
  record InArea(Area area) implements Condition {
    private static final int STEPS_PER_SHAPE = 256;

    @Override
    public ValuePredicate test(Deadline deadline) {
      return value -> {
        deadline.spend(STEPS_PER_SHAPE);
        return area.admits(value);
      };
    }
  }

  record Size(int items) implements Condition {
    @Override
    public ValuePredicate test(Deadline deadline) {
      return value -> value != null && value.isArray() && value.asArray().size() == items;
    }

    @Override
    public boolean triesItems() {
      return false;
    }
  }

  /** {@code $elemMatch} on fields: one item is a document that the filter matches. */
  record ElemMatch(Filter filter) implements Condition {
    @Override
    public ValuePredicate test(Deadline deadline) {
      return ElemMatchPredicate.ofDocuments(filter, deadline);
    }

    @Override
    public boolean triesItems() {
      return false;
    }
  }

  /**
   * {@code $elemMatch} on values: one item, taken whole, meets the filter's conditions. The
   * filter's fields all have the path of the array itself.
   */
  record ItemMatch(Filter filter) implements Condition {
    @Override
    public ValuePredicate test(Deadline deadline) {
      return ElemMatchPredicate.ofValues(filter, deadline);
    }

    @Override
    public boolean triesItems() {
      return false;
    }
  }
}
