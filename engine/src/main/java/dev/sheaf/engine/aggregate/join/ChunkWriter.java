package dev.sheaf.engine.aggregate.join;

import dev.sheaf.engine.aggregate.stage.PlannedJoin;
import dev.sheaf.engine.expression.Expression;
import dev.sheaf.engine.kernel.Formula;
import dev.sheaf.engine.kernel.KernelCompiler;
import dev.sheaf.engine.kernel.Positions;
import dev.sheaf.engine.kernel.RowShape;
import dev.sheaf.engine.value.FieldPath;
import dev.sheaf.engine.value.KeyBuilder;
import dev.sheaf.engine.vector.Batch;
import dev.sheaf.engine.vector.ByteSink;
import dev.sheaf.engine.vector.Vector;
import dev.sheaf.engine.vector.VectorCodec;
import java.util.List;
import java.util.function.ObjIntConsumer;
import java.util.stream.Stream;
import org.bson.BsonType;
import org.jspecify.annotations.Nullable;

/** Writes batches of rows as the chunks of a {@link RowTable}. For one thread. */
public final class ChunkWriter {
  /** Long strings are repeated for each row that has them, so a chunk needs a bound of its own. */
  private static final int MAX_CHUNK_BYTES = 1 << 20;

  private final List<Formula> columns;
  private final Positions.@Nullable PositionReader positions;
  private final VectorCodec codec = new VectorCodec(false);
  private final ByteSink out = new ByteSink();
  private final KeyBuilder position = new KeyBuilder();
  private final Vector encoded = new Vector();

  public ChunkWriter(PlannedJoin.RowLayout layout, RowShape rows, KernelCompiler compiler) {
    List<String> fields = layout.fields();
    Stream<Expression> values =
        fields == null
            ? Stream.of(new Expression.Root())
            : fields.stream()
                .map(name -> new Expression.FieldReference(FieldPath.parseLenient(name)));
    this.columns = values.map(value -> new Formula(value, rows, compiler)).toList();
    this.positions = layout.positions() ? rows.positions().reader(compiler) : null;
  }

  /** Throws {@link BatchTooLarge} only for a batch of several rows. */
  public byte[] chunkOf(Batch batch) {
    out.clear()
        .limit(batch.count() == 1 ? Integer.MAX_VALUE : MAX_CHUNK_BYTES)
        .put(0)
        .varying(batch.count());
    for (Formula column : columns) codec.write(column.evaluate(batch), out);
    if (positions == null) return out.toArray();
    ObjIntConsumer<KeyBuilder> keys = positions.load(batch);
    encoded.startSplittable(batch.count());
    for (int i = 0; i < batch.count(); i++) {
      keys.accept(position.truncate(0), i);
      encoded
          .open(BsonType.BINARY)
          .int32(position.length())
          .put(0)
          .put(position.array(), 0, position.length());
      encoded.close(i);
    }
    codec.write(encoded.finish(), out);
    return out.toArray();
  }
}
