package dev.sheaf.engine.projection;

import dev.sheaf.engine.ErrorCode;
import dev.sheaf.engine.Refusal;
import dev.sheaf.engine.expression.Expression;
import dev.sheaf.engine.expression.Slices;
import dev.sheaf.engine.limit.Deadline;
import dev.sheaf.engine.value.FieldPath;
import dev.sheaf.engine.value.RawBson;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalInt;
import java.util.stream.Stream;
import org.bson.BsonArray;
import org.bson.BsonDocument;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;

/** What a projection does with one field. */
sealed interface FieldRule {
  /** Whether the rule makes a value even where the document has none. */
  default boolean computes() {
    return false;
  }

  /** A rule at the end of a path. */
  sealed interface Leaf extends FieldRule {
    FieldPath path();
  }

  /** Includes the field in an inclusion projection, and excludes it in an exclusion projection. */
  record Select(FieldPath path) implements Leaf {}

  /** Sets the field to an expression's value, or removes it if that is missing. */
  record Compute(FieldPath path, Expression expression) implements Leaf {
    @Override
    public boolean computes() {
      return true;
    }
  }

  /** Keeps {@code limit} items of an array. A negative {@code skip} counts from its end. */
  record Slice(FieldPath path, long skip, long limit) implements Leaf {
    BsonValue of(BsonValue value) {
      return value instanceof BsonArray array ? Slices.of(array, skip, limit) : value;
    }
  }

  /** Keeps the first item of a top-level array that {@code $elemMatch} accepts. */
  record FirstMatch(FieldPath path, ItemFinder elemMatch) implements Leaf {
    @Nullable BsonValue of(@Nullable BsonValue field, Deadline deadline) {
      if (!(field instanceof BsonArray array)) return null;
      OptionalInt position = elemMatch.position(new BsonDocument(path.part(0), array), deadline);
      return position.isEmpty() ? null : new BsonArray(List.of(array.get(position.getAsInt())));
    }
  }

  /** The rules for the fields of an object. Only the parser adds to it. */
  final class Branch implements FieldRule {
    /** Up to this many names are compared in place, which is faster than decoding one to hash. */
    private static final int MAX_SCANNED_NAMES = 12;

    private final Map<String, FieldRule> children = new LinkedHashMap<>();
    private final List<byte[]> encodedNames = new ArrayList<>();
    private final List<FieldRule> rules = new ArrayList<>();
    private boolean computes;

    @Override
    public boolean computes() {
      return computes;
    }

    boolean isEmpty() {
      return children.isEmpty();
    }

    /** In the order in which the projection names them. */
    Map<String, FieldRule> children() {
      return children;
    }

    @Nullable FieldRule child(String name) {
      return children.get(name);
    }

    /** The rule for an element of raw BSON. */
    @Nullable FieldRule child(byte[] bson, int element) {
      if (rules.size() > MAX_SCANNED_NAMES) return children.get(RawBson.nameOf(bson, element));
      int nameEnd = RawBson.valueOf(bson, element) - 1;
      for (int i = 0; i < rules.size(); i++) {
        byte[] name = encodedNames.get(i);
        if (Arrays.equals(name, 0, name.length, bson, element + 1, nameEnd)) return rules.get(i);
      }
      return null;
    }

    Stream<Leaf> leaves() {
      return rules.stream()
          .flatMap(rule -> rule instanceof Branch inner ? inner.leaves() : Stream.of((Leaf) rule));
    }

    void add(Leaf leaf) {
      FieldPath path = leaf.path();
      Branch branch = this;
      for (int part = 0; part < path.length(); part++) {
        branch.computes |= leaf.computes();
        boolean last = part == path.length() - 1;
        FieldRule child = branch.child(path.part(part));
        if (child == null) {
          child = last ? leaf : new Branch();
          branch.children.put(path.part(part), child);
          branch.encodedNames.add(path.bytes(part));
          branch.rules.add(child);
        } else if (last || child instanceof Leaf) {
          throw new Refusal(
                  ErrorCode.PATH_COLLISION,
                  "The projection names '%s' and also a path that overlaps it. Keep one of them."
                      .formatted(path))
              .at(last ? "parent" : "child");
        }
        if (child instanceof Branch inner) branch = inner;
      }
    }
  }
}
