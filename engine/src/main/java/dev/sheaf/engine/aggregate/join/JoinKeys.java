package dev.sheaf.engine.aggregate.join;

import dev.sheaf.engine.aggregate.stage.JoinStage;
import dev.sheaf.engine.filter.Filter;
import dev.sheaf.engine.value.Collation;
import dev.sheaf.engine.vector.Batch;
import dev.sheaf.engine.vector.ValueHashes;
import dev.sheaf.engine.vector.Vector;
import dev.sheaf.engine.vector.VectorOrder;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.stream.IntStream;
import org.bson.BsonDocument;
import org.bson.BsonNull;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;

/**
 * The keys of a batch's rows. A row with an array can have several, or none.
 *
 * @param parts the value of each of the join's keys, at the key's index
 * @param starts a row's keys are those from its start to the next row's. Null if each row has the
 *     one at its own index.
 */
public record JoinKeys(Vector[] parts, int @Nullable [] starts, int rows) {
  int first(int row) {
    return starts == null ? row : starts[row];
  }

  public int count() {
    return first(rows);
  }

  public boolean areOneEach() {
    return starts == null || IntStream.range(0, rows).allMatch(this::hasOne);
  }

  boolean hasOne(int row) {
    return first(row + 1) - first(row) == 1;
  }

  public JoinKeys ofRow(int row) {
    int[] own = Batch.range(first(row), first(row + 1));
    return new JoinKeys(
        Arrays.stream(parts)
            .map(part -> new Vector().gather(part, own, own.length))
            .toArray(Vector[]::new),
        new int[] {0, own.length},
        1);
  }

  /** The same on every instance, and for equal numbers of any types. */
  int hashOf(int key) {
    int hash = 0;
    for (Vector part : parts) {
      byte kind = part.kindAt(key);
      hash =
          31 * hash
              + (kind == Vector.ENTRY
                  ? part.entries().hashOf((int) part.payloads()[key])
                  : ValueHashes.of(kind, part.payloads()[key]));
    }
    return hash;
  }

  boolean isSame(int key, JoinKeys others, int theirs) {
    for (int part = 0; part < parts.length; part++) {
      if (VectorOrder.compare(parts[part], key, others.parts[part], theirs) != 0) return false;
    }
    return true;
  }

  /** With collation keys in place of strings. */
  JoinKeys collated(Collation collation) {
    if (collation.isSimple()) return this;
    Vector[] keys = parts.clone();
    for (int part = 0; part < keys.length; part++) {
      ValueColumn values = new ValueColumn(false);
      for (int i = 0; i < count(); i++) {
        values.add(
            parts[part].kindAt(i) == Vector.MISSING
                ? null
                : collation.keyOf(Objects.requireNonNull(parts[part].valueAt(i))));
      }
      keys[part] = values.all();
    }
    return new JoinKeys(keys, starts, rows);
  }

  /** Filters that leave every foreign row that can match one of these keys. */
  public List<BsonDocument> asFilters(JoinStage join) {
    List<BsonDocument> filters = new ArrayList<>();
    for (int part = 0; part < parts.length; part++) {
      Vector values = parts[part];
      JoinStage.JoinKey key = join.keys().get(part);
      List<BsonValue> wanted =
          IntStream.range(0, count())
              .mapToObj(
                  i -> Objects.<BsonValue>requireNonNullElse(values.valueAt(i), BsonNull.VALUE))
              .distinct()
              .toList();
      // Through an array, an expression's path gives an array, which a filter on that path never
      // sees.
      boolean isUnseen =
          key.match() != JoinStage.KeyMatch.FIELDS
              && key.foreign().length() > 1
              && wanted.stream().anyMatch(BsonValue::isArray);
      if (!isUnseen) filters.add(Filter.specOfAny(key.foreign(), wanted));
    }
    return filters;
  }
}
