package dev.sheaf.engine.aggregate.join;

import dev.sheaf.engine.filter.Comparison;
import dev.sheaf.engine.filter.Condition;
import dev.sheaf.engine.vector.Batch;
import dev.sheaf.engine.vector.ByteSink;
import dev.sheaf.engine.vector.Frame;
import dev.sheaf.engine.vector.Items;
import dev.sheaf.engine.vector.Vector;
import java.util.List;
import java.util.function.LongConsumer;
import java.util.stream.Stream;
import org.bson.BsonArray;
import org.bson.BsonType;
import org.bson.RawBsonDocument;
import org.jspecify.annotations.Nullable;

/**
 * A frame whose rows are the arrays that a {@code $lookup} makes. An array is built only if it is
 * read whole.
 */
public record MatchArrays(Items matches) implements Frame {
  @Override
  public Vector read(List<String> path, Batch batch, Vector out) {
    out.start(batch.count());
    for (int i = 0; i < batch.count(); i++) {
      if (path.isEmpty()) {
        write(batch.rows()[i], out.open(BsonType.ARRAY));
        out.close(i);
      } else {
        out.setUnknown(i);
      }
    }
    return out.finish();
  }

  @Override
  public @Nullable Items items(List<String> path, boolean acrossArrays, Batch batch) {
    if (!path.isEmpty() && !acrossArrays) return null;
    int[] starts = new int[batch.count() + 1];
    for (int i = 0; i < batch.count(); i++) {
      starts[i + 1] = starts[i] + matches.lengthOf(batch.rows()[i]);
      Items.checkSize(starts[i + 1], batch.count());
    }
    int[] rows = new int[starts[batch.count()]];
    for (int i = 0; i < batch.count(); i++) {
      System.arraycopy(
          matches.rows(),
          matches.starts()[batch.rows()[i]],
          rows,
          starts[i],
          starts[i + 1] - starts[i]);
    }
    if (path.isEmpty()) return new Items(matches.frame(), new byte[batch.count()], starts, rows);
    Vector values =
        matches.frame().read(path, new Batch(matches.frame(), rows, rows.length), new Vector());
    if (values.has(Vector.UNKNOWN)) return null;
    Frame fields =
        (rest, items, out) ->
            matches.frame().read(Stream.concat(path.stream(), rest.stream()).toList(), items, out);
    Items all = new Items(fields, new byte[batch.count()], starts, rows);
    if (!values.has(Vector.MISSING)) return all;
    for (int i = 0; i < rows.length; i++) values.setBoolean(i, values.kindAt(i) != Vector.MISSING);
    return all.where(values);
  }

  @Override
  public @Nullable Vector test(List<String> path, Condition condition, Batch batch, Vector out) {
    boolean asksEmpty = condition.equals(new Condition.Compare(Comparison.EQ, new BsonArray()));
    if (!path.isEmpty() || !(asksEmpty || condition instanceof Condition.Size)) return null;
    int wanted = condition instanceof Condition.Size size ? size.items() : 0;
    out.start(batch.count());
    for (int i = 0; i < batch.count(); i++) {
      out.setBoolean(i, matches.lengthOf(batch.rows()[i]) == wanted);
    }
    return out.finish();
  }

  /** One row's array, whose size {@code onGrowth} is told as it grows. */
  public BsonArray arrayOf(int row, LongConsumer onGrowth) {
    BsonArray array = new BsonArray();
    long bytes = 0;
    for (int at = matches.starts()[row]; at < matches.starts()[row + 1]; at++) {
      byte[] match = bsonAt(at);
      onGrowth.accept(bytes += match.length);
      array.add(new RawBsonDocument(match));
    }
    return array;
  }

  private void write(int row, ByteSink out) {
    int start = out.startDocument();
    for (int item = 0; item < matches.lengthOf(row); item++) {
      byte[] match = bsonAt(matches.starts()[row] + item);
      out.put(BsonType.DOCUMENT.getValue()).digits(item).put(0).put(match, 0, match.length);
    }
    out.endDocument(start);
  }

  private byte[] bsonAt(int item) {
    return ((RowTable) matches.frame()).bsonOf(matches.rows()[item]);
  }
}
