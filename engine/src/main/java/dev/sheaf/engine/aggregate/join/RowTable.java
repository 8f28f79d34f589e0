package dev.sheaf.engine.aggregate.join;

import dev.sheaf.engine.aggregate.stage.PlannedJoin;
import dev.sheaf.engine.value.KeyBuilder;
import dev.sheaf.engine.vector.Batch;
import dev.sheaf.engine.vector.BsonFrame;
import dev.sheaf.engine.vector.ByteReader;
import dev.sheaf.engine.vector.ByteSink;
import dev.sheaf.engine.vector.Containers;
import dev.sheaf.engine.vector.Frame;
import dev.sheaf.engine.vector.Vector;
import dev.sheaf.engine.vector.VectorCodec;
import java.util.Arrays;
import java.util.List;
import java.util.function.Consumer;
import org.bson.BsonDocument;
import org.bson.BsonType;
import org.jspecify.annotations.Nullable;

/**
 * Rows as a {@link PlannedJoin.RowLayout} has them: a column for each field, or one of whole
 * documents, and then one of positions. They travel as <i>chunks</i>: a byte for the partition, a
 * count, and each column's vector. Once it is filled, many threads may read it.
 */
public final class RowTable implements Frame.DocumentFrame {
  private static final List<String> WHOLE = List.of();

  private final PlannedJoin.RowLayout layout;
  private final @Nullable List<String> fields;
  private final byte[][] names;
  private final ValueColumn[] columns;
  private final VectorCodec codec = new VectorCodec(false);
  private final Vector scratch = new Vector();
  private int size;

  public RowTable(PlannedJoin.RowLayout layout) {
    this.layout = layout;
    this.fields = layout.fields();
    this.names = Containers.namesOf(fields == null ? WHOLE : fields);
    this.columns =
        new ValueColumn[(fields == null ? 1 : fields.size()) + (layout.positions() ? 1 : 0)];
    Arrays.setAll(columns, column -> new ValueColumn(column < names.length));
  }

  public int size() {
    return size;
  }

  public long bytes() {
    return Arrays.stream(columns).mapToLong(ValueColumn::bytes).sum();
  }

  public static int rowsIn(byte[] chunk) {
    ByteReader in = new ByteReader(chunk);
    in.skip(1);
    return (int) in.varying();
  }

  public RowTable add(byte[] chunk) {
    ByteReader in = new ByteReader(chunk);
    in.skip(1);
    int count = (int) in.varying();
    for (ValueColumn column : columns) column.addAll(codec.read(in, count, scratch));
    size += count;
    return this;
  }

  /** Only for {@link PlannedJoin.RowLayout#DOCUMENTS}. */
  public void add(BsonDocument document) {
    columns[0].add(document);
    size++;
  }

  public void forEachBatch(Consumer<Batch> visitor) {
    for (int from = 0; from < size; from += Batch.MAX_COUNT) {
      visitor.accept(Batch.of(this, from, Math.min(size, from + Batch.MAX_COUNT)));
    }
  }

  byte[] chunkOf(int[] rows, int count, int partition) {
    ByteSink out = new ByteSink().put(partition).varying(count);
    for (ValueColumn column : columns) codec.write(column.read(rows, count, scratch), out);
    return out.toArray();
  }

  /** By their positions, or as they were added if they have none. */
  int compare(int one, int other) {
    return layout.positions()
        ? columns[columns.length - 1].compareBytes(one, other)
        : Integer.compare(one, other);
  }

  boolean hasPositions() {
    return layout.positions();
  }

  @Override
  public Vector read(List<String> path, Batch batch, Vector out) {
    if (fields != null && path.isEmpty()) {
      out.start(batch.count());
      for (int i = 0; i < batch.count(); i++) {
        out.set(i, bsonOf(batch.rows()[i]), BsonType.DOCUMENT, 0);
      }
      return out.finish();
    }
    int column = fields == null ? 0 : fields.indexOf(path.get(0));
    if (column < 0) {
      out.start(batch.count()).set(0, Vector.MISSING, 0);
      return out.finishAsFirst();
    }
    List<String> rest = fields == null ? path : path.subList(1, path.size());
    if (rest.isEmpty()) return columns[column].read(batch.rows(), batch.count(), out);
    return BsonFrame.members(
        columns[column].read(batch.rows(), batch.count(), new Vector()), rest, out);
  }

  @Override
  public Deferred document(int row) {
    return Deferred.of(bsonOf(row));
  }

  /** Rows without positions all tie, which nothing later can see. */
  @Override
  public void appendPosition(int row, KeyBuilder key) {
    if (layout.positions()) columns[columns.length - 1].appendBytes(row, key);
  }

  @Override
  public long positionPrefix(int row) {
    KeyBuilder key = new KeyBuilder();
    appendPosition(row, key);
    return key.wordAt(0);
  }

  byte[] bsonOf(int row) {
    int[] rows = {row};
    if (fields == null) {
      return columns[0].read(rows, 1, new Vector()).writePayload(0, new ByteSink()).toArray();
    }
    Vector[] values = new Vector[names.length];
    Arrays.setAll(values, column -> columns[column].read(rows, 1, new Vector()));
    return Containers.writeObject(names, values, 0, new ByteSink()).toArray();
  }
}
