package dev.sheaf.engine.kernel;

import dev.sheaf.engine.sort.SortOrder;
import dev.sheaf.engine.text.TextIndex;
import dev.sheaf.engine.value.FieldPath;
import dev.sheaf.engine.value.KeyBuilder;
import dev.sheaf.engine.value.KeyScanner;
import dev.sheaf.engine.vector.Batch;
import dev.sheaf.engine.vector.Vector;
import dev.sheaf.engine.vector.VectorOrder;
import java.util.List;
import java.util.function.ObjIntConsumer;
import org.bson.BsonDocument;

/**
 * The order after a sort: by its fields, and then as before.
 *
 * @param reversesTies whether rows that tie come in the reverse of their earlier order
 */
record SortPositions(SortOrder order, boolean reversesTies, RowShape rows) implements Positions {
  @Override
  public PositionReader reader(KernelCompiler compiler) {
    return new SortKeyReader(this, compiler);
  }

  private static final class SortKeyReader implements PositionReader {
    private final SortPositions sort;
    private final KernelCompiler compiler;
    private final PositionReader ties;
    private final List<Kernel> fields;
    private final boolean[] descends;
    private final PartialValues partials;
    private final KeyBuilder scratch = new KeyBuilder();

    SortKeyReader(SortPositions sort, KernelCompiler compiler) {
      List<FieldPath> paths = sort.order.fields().stream().map(SortOrder.SortField::path).toList();
      Shape root = sort.rows.scope().root();
      this.sort = sort;
      this.compiler = compiler;
      this.ties = sort.rows.positions().reader(compiler);
      this.fields =
          paths.stream().map(path -> compiler.kernelOf(keyShape(root, path, sort.order))).toList();
      this.partials = new PartialValues(root, paths, compiler);
      this.descends = new boolean[paths.size()];
      for (int i = 0; i < descends.length; i++) {
        descends[i] = sort.order.fields().get(i).descending();
      }
    }

    @Override
    public void prefixes(Batch batch, long[] into) {
      if (fields.isEmpty()) {
        ties.prefixes(batch, into);
        if (sort.reversesTies) invert(into, batch.count());
        return;
      }
      Vector first = fields.get(0).evaluate(batch);
      VectorOrder.prefixes(first, into, scratch);
      for (int i = 0; mayBeIrregular(first) && i < batch.count(); i++) {
        if (VectorOrder.isPlain(first, i)) continue;
        byte[] key = keyByRow(batch, i);
        scratch.truncate(0).bytes(key, 0, KeyScanner.endOf(key, 0, descends[0]));
        into[i] = (descends[0] ? scratch.invertFrom(0) : scratch).wordAt(0);
      }
      if (descends[0]) invert(into, batch.count());
    }

    @Override
    public ObjIntConsumer<KeyBuilder> load(Batch batch) {
      Vector[] values = new Vector[fields.size()];
      byte[][] irregular = new byte[batch.count()][];
      for (int field = 0; field < values.length; field++) {
        values[field] = fields.get(field).evaluate(batch);
        for (int i = 0; mayBeIrregular(values[field]) && i < batch.count(); i++) {
          if (irregular[i] == null && !VectorOrder.isPlain(values[field], i)) {
            irregular[i] = keyByRow(batch, i);
          }
        }
      }
      ObjIntConsumer<KeyBuilder> before = ties.load(batch);
      return (key, index) -> {
        if (irregular[index] != null) key.bytes(irregular[index]);
        else appendFields(values, index, key);
        int tieBreaker = key.length();
        before.accept(key, index);
        if (sort.reversesTies) key.invertFrom(tieBreaker);
      };
    }

    private void appendFields(Vector[] values, int index, KeyBuilder key) {
      for (int field = 0; field < values.length; field++) {
        int start = key.length();
        VectorOrder.appendKey(values[field], index, key);
        if (descends[field]) key.invertFrom(start);
      }
    }

    private byte[] keyByRow(Batch batch, int index) {
      compiler.noteFallback("a sort by arrays");
      return sort.order.keyOf(
          sort.order.scoredBy() == null && partials.at(batch, index) instanceof BsonDocument partial
              ? partial
              : sort.rows.documents().at(batch, index).document().get());
    }

    private static Shape keyShape(Shape root, FieldPath path, SortOrder order) {
      if (path.equals(TextIndex.SCORE)) return Shape.of(true, compiler -> Kernel::unknown);
      Shape field = root.at(path.parts());
      if (order.collation().isSimple()) return field;
      return Shape.of(
          field.mayFail,
          compiler ->
              CallComputation.byRows(
                  "a collation",
                  List.of(field),
                  values -> values[0] == null ? null : order.collation().keyOf(values[0]),
                  compiler));
    }

    private static boolean mayBeIrregular(Vector values) {
      return values.has(Vector.ENTRY) || values.has(Vector.UNKNOWN);
    }

    private static void invert(long[] prefixes, int count) {
      for (int i = 0; i < count; i++) prefixes[i] = ~prefixes[i];
    }
  }
}
