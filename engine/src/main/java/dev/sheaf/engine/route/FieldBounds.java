package dev.sheaf.engine.route;

import dev.sheaf.engine.filter.Comparison;
import dev.sheaf.engine.filter.Condition;
import dev.sheaf.engine.filter.Filter;
import dev.sheaf.engine.geo.GeoIndex;
import dev.sheaf.engine.regex.Regex;
import dev.sheaf.engine.text.TextIndex;
import dev.sheaf.engine.text.TextSearch;
import dev.sheaf.engine.value.ByteKey;
import dev.sheaf.engine.value.FieldPath;
import dev.sheaf.engine.value.KeyScanner;
import dev.sheaf.engine.value.TypeRank;
import dev.sheaf.engine.value.Values;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;
import org.bson.BsonArray;
import org.bson.BsonInt64;
import org.bson.BsonNull;
import org.bson.BsonString;
import org.bson.BsonType;
import org.bson.BsonUndefined;
import org.bson.BsonValue;

/**
 * Works out what a filter says of one field of a key. A bound may cover too much, never too little.
 *
 * <p>In a <i>multikey</i> field a document has one key for each item of an array. Two conditions
 * may then be met by different items, so their ranges cannot be intersected, and one item outside a
 * range does not show that none is inside, so they cannot be complemented.
 */
final class FieldBounds {
  private static final Set<BsonType> STORED_TYPES =
      EnumSet.complementOf(
          EnumSet.of(
              BsonType.END_OF_DOCUMENT, BsonType.UNDEFINED, BsonType.DB_POINTER, BsonType.SYMBOL));

  private final KeyField field;
  private final boolean multikey;
  private final FieldRanges keys;

  FieldBounds(KeyField field, boolean multikey) {
    this.field = field;
    this.multikey = multikey;
    this.keys = new FieldRanges(field.uncollated());
  }

  FieldBound of(Filter filter) {
    if (filter instanceof Filter.Field clause) {
      return field.isGeospatial() ? ofArea(clause) : ofField(clause);
    }
    if (filter instanceof Filter.Not not) {
      return field.isGeospatial() ? FieldBound.UNKNOWN : ofNegation(not.clause());
    }
    if (filter instanceof Filter.Or or) return ofAny(or.clauses());
    if (filter instanceof Filter.And and) {
      return ofAll(and.clauses().stream().map(this::of).toList());
    }
    TextSearch search = field.path().equals(TextIndex.TERM) ? filter.textSearch() : null;
    if (search == null) return FieldBound.UNKNOWN;
    return new FieldBound(
        keys.equalTo(search.indexTerms().stream().<BsonValue>map(BsonString::new).toList()),
        search.asksOnlyTerms());
  }

  /**
   * Intersects by halves, so that thousands of conditions do not each pass over all ranges so far.
   */
  FieldBound ofAll(List<FieldBound> bounds) {
    if (bounds.isEmpty()) return new FieldBound(FieldRanges.ALL, true);
    if (bounds.size() == 1) return bounds.get(0);
    FieldBound left = ofAll(bounds.subList(0, bounds.size() / 2));
    FieldBound right = ofAll(bounds.subList(bounds.size() / 2, bounds.size()));
    if (!left.narrows()) return right.inexact();
    if (!right.narrows()) return left.inexact();
    if (multikey) {
      return (isPoints(right.ranges()) && !isPoints(left.ranges()) ? right : left).inexact();
    }
    return new FieldBound(left.ranges().intersect(right.ranges()), left.exact() && right.exact());
  }

  /** Whether each range holds just one value. */
  boolean isPoints(KeyRanges ranges) {
    for (KeyRange range : ranges.list()) {
      byte[] from = range.from();
      int end =
          field.hashed() ? KeyField.HASH_BYTES : KeyScanner.endOf(from, 0, field.descending());
      if (end != from.length || !Arrays.equals(range.to(), ByteKey.pastPrefix(from))) return false;
    }
    return true;
  }

  private FieldBound ofAny(List<Filter> clauses) {
    List<KeyRange> any = new ArrayList<>();
    boolean exact = true;
    for (Filter clause : clauses) {
      FieldBound bound = of(clause);
      if (!bound.narrows()) return FieldBound.UNKNOWN;
      any.addAll(bound.ranges().list());
      exact &= bound.exact();
    }
    return new FieldBound(KeyRanges.union(any), exact);
  }

  private FieldBound ofNegation(Filter negated) {
    if (negated instanceof Filter.Field clause && clause.condition() instanceof Condition.Exists) {
      return clause.path().equals(field.path())
          ? checked(equalTo(List.of(BsonNull.VALUE))).inexact()
          : FieldBound.UNKNOWN;
    }
    FieldBound bound = multikey || field.hashed() ? FieldBound.UNKNOWN : of(negated);
    return bound.exact()
        ? new FieldBound(FieldRanges.complementOf(bound.ranges()), true)
        : FieldBound.UNKNOWN;
  }

  private FieldBound ofArea(Filter.Field clause) {
    if (!clause.path().equals(field.path())
        || !(clause.condition() instanceof Condition.InArea in)) {
      return FieldBound.UNKNOWN;
    }
    return GeoIndex.rangesOf(in.area(), field.kind() == KeyField.Encoding.SPHERE)
        .map(
            cells ->
                new FieldBound(
                    KeyRanges.union(
                        cells.stream()
                            .flatMap(
                                each ->
                                    keys
                                        .from(
                                            new BsonInt64(each.first()), new BsonInt64(each.last()))
                                        .list()
                                        .stream())
                            .toList()),
                    false))
        .orElse(FieldBound.UNKNOWN);
  }

  private FieldBound ofField(Filter.Field clause) {
    if (clause.path().equals(field.path())) return checked(ofCondition(clause.condition()));
    if (clause.condition() instanceof Condition.ElemMatch match
        && field.path().startsWith(clause.path())
        && !isPositional()) {
      List<String> parts = field.path().parts();
      String rest = String.join(".", parts.subList(clause.path().length(), parts.size()));
      KeyField inItem = new KeyField(FieldPath.parse(rest), field.kind(), field.collation());
      return new FieldBounds(inItem, true).of(match.filter()).inexact();
    }
    return FieldBound.UNKNOWN;
  }

  /**
   * Weakens a multikey bound that includes null or has a positional path, since a filter and an
   * index disagree on which items of an array lack a field.
   */
  private FieldBound checked(FieldBound bound) {
    if (!multikey) return bound;
    if (!bound.ranges().contains(keys.keyOf(BsonNull.VALUE))) {
      return isPositional() ? bound.inexact() : bound;
    }
    return isPositional() ? FieldBound.UNKNOWN : bound.inexact();
  }

  private boolean isPositional() {
    return IntStream.range(1, field.path().length()).anyMatch(i -> field.path().arrayIndex(i) >= 0);
  }

  /** Keys that were made under one collation say nothing of how strings compare under another. */
  private FieldBound ofCondition(Condition condition) {
    if (condition instanceof Condition.Collated collated) {
      return collated.collation().equals(field.collation())
          ? ofKeys(collated.onKeys())
          : FieldBound.UNKNOWN;
    }
    return field.collation().isSimple() || !condition.comparesStrings()
        ? ofKeys(condition)
        : FieldBound.UNKNOWN;
  }

  private FieldBound ofKeys(Condition condition) {
    if (condition instanceof Condition.In in) return equalTo(in.values());
    if (condition instanceof Condition.Compare compare && compare.op() == Comparison.EQ) {
      return equalTo(List.of(compare.operand()));
    }
    if (field.hashed()) return FieldBound.UNKNOWN;
    if (condition instanceof Condition.Compare compare) return comparing(compare);
    if (condition instanceof Condition.Matches matches) return matching(matches.regex());
    if (condition instanceof Condition.Type type) return ofTypes(type.types());
    if (condition instanceof Condition.ItemMatch match) return ofItem(match.filter());
    return FieldBound.UNKNOWN;
  }

  /**
   * In a multikey field, an array operand is sought by its first item, and also whole, as an item
   * of another array.
   */
  private FieldBound equalTo(List<BsonValue> values) {
    List<BsonValue> sought = new ArrayList<>(values);
    for (BsonValue value : values) {
      if (multikey && !field.hashed() && value instanceof BsonArray array) {
        sought.add(array.isEmpty() ? new BsonUndefined() : array.get(0));
      }
    }
    return new FieldBound(keys.equalTo(sought), !field.hashed() && sought.size() == values.size());
  }

  private FieldBound comparing(Condition.Compare compare) {
    TypeRank rank = Values.rankOf(compare.operand());
    boolean takesWholeArrays =
        rank == TypeRank.ARRAY || rank == TypeRank.MIN_KEY || rank == TypeRank.MAX_KEY;
    if (multikey && takesWholeArrays) return FieldBound.UNKNOWN;
    return new FieldBound(keys.comparing(compare.op(), compare.operand()), true);
  }

  private FieldBound matching(Regex regex) {
    String prefix = regex.prefix();
    if (prefix.isEmpty()) return FieldBound.UNKNOWN;
    List<KeyRange> any = new ArrayList<>(keys.startingWith(prefix).list());
    any.addAll(keys.equalTo(List.of(regex.source())).list());
    return new FieldBound(KeyRanges.union(any), regex.isPrefixOnly());
  }

  private FieldBound ofTypes(Set<BsonType> types) {
    if (multikey && types.contains(BsonType.ARRAY)) return FieldBound.UNKNOWN;
    List<KeyRange> any = new ArrayList<>();
    for (BsonType type : types) {
      if (STORED_TYPES.contains(type)) any.addAll(keys.ofRank(TypeRank.of(type)).list());
    }
    return new FieldBound(KeyRanges.union(any), false);
  }

  /** One item meets all the conditions, so here ranges do intersect. */
  private FieldBound ofItem(Filter filter) {
    FieldBounds item = new FieldBounds(field, false);
    List<FieldBound> bounds = new ArrayList<>();
    for (Filter clause : filter.conjuncts()) {
      // Skip a nested $elemMatch: it looks inside the item, but the item is indexed whole.
      if (clause instanceof Filter.Field each && each.condition().triesItems()) {
        bounds.add(item.of(clause));
      }
    }
    return item.ofAll(bounds).inexact();
  }

  /**
   * What a filter says of one field of a key: every match has a value there within the ranges.
   *
   * @param exact whether every document with such a value is a match, too
   */
  record FieldBound(KeyRanges ranges, boolean exact) {
    static final FieldBound UNKNOWN = new FieldBound(FieldRanges.ALL, false);

    boolean narrows() {
      return ranges != FieldRanges.ALL;
    }

    FieldBound inexact() {
      return new FieldBound(ranges, false);
    }
  }
}
