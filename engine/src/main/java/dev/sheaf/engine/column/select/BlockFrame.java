package dev.sheaf.engine.column.select;

import dev.sheaf.engine.column.block.ArrayItems;
import dev.sheaf.engine.column.block.Bitmaps;
import dev.sheaf.engine.column.block.Column;
import dev.sheaf.engine.column.block.ColumnEncoding;
import dev.sheaf.engine.column.block.ColumnPath;
import dev.sheaf.engine.column.block.Dictionary;
import dev.sheaf.engine.column.block.PackedLongs;
import dev.sheaf.engine.column.block.RowKeys;
import dev.sheaf.engine.column.table.BlockView;
import dev.sheaf.engine.filter.Condition;
import dev.sheaf.engine.limit.Deadline;
import dev.sheaf.engine.store.KeySpace;
import dev.sheaf.engine.value.KeyBuilder;
import dev.sheaf.engine.vector.Batch;
import dev.sheaf.engine.vector.Frame;
import dev.sheaf.engine.vector.Items;
import dev.sheaf.engine.vector.Vector;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.bson.RawBsonDocument;
import org.jspecify.annotations.Nullable;

/** A block's rows, or the items of its arrays, as kernels read them. For one thread. */
public class BlockFrame implements Frame {
  /** A dictionary is read ahead if one row in this many is wanted. */
  private static final int ROWS_PER_PRELOAD = 6;

  private record FieldTest(ColumnPath field, int condition) {}

  /** What all the frames of one block share. */
  private static final class BlockScratch {
    final IdentityHashMap<Condition, Integer> conditions = new IdentityHashMap<>();
    final Map<ColumnPath, Frame> items = new HashMap<>();
    final Map<FieldTest, long[]> matches = new HashMap<>();
    final Set<Dictionary> preloaded = Collections.newSetFromMap(new IdentityHashMap<>());
    long[] numbers = {};
    boolean readsMostRows;

    @SuppressWarnings("UnusedVariable") // It keeps the compiler from dropping the preloading.
    long touched;

    long[] numbers(int count) {
      if (numbers.length < count) numbers = new long[count];
      return numbers;
    }
  }

  private final BlockView block;
  private final Deadline deadline;
  private final BlockScratch scratch;

  /** What each of its rows is: a path of the block's rows or of some items. */
  private final ColumnPath self;

  /** By the identity of a kernel's path, since hashing a column's name for each batch shows. */
  private final IdentityHashMap<List<String>, FieldColumn> columns = new IdentityHashMap<>(4);

  private record FieldColumn(ColumnPath field, Column column) {}

  private BlockFrame(BlockView block, Deadline deadline, BlockScratch scratch, ColumnPath self) {
    this.block = block;
    this.deadline = deadline;
    this.scratch = scratch;
    this.self = self;
  }

  /** Visits a set of a block's rows a batch at a time. */
  public static void forEachBatch(
      BlockView block, long[] rows, Deadline deadline, Consumer<Batch> visitor) {
    BlockRows frame = new BlockRows(block, deadline);
    int left = Bitmaps.count(rows);
    ((BlockFrame) frame).scratch.readsMostRows = left > block.size() / ROWS_PER_PRELOAD;
    for (int word = 0; left > 0; ) {
      deadline.check();
      int[] listed = new int[Math.min(left, Batch.MAX_COUNT)];
      int first = word;
      int count = 0;
      while (word < rows.length && count + Long.bitCount(rows[word]) <= listed.length) {
        count += Long.bitCount(rows[word++]);
      }
      left -= Bitmaps.list(rows, first, word, listed, 0);
      visitor.accept(new Batch(frame, listed, count));
    }
    frame.documents.leave();
  }

  @Override
  public final Vector read(List<String> path, Batch batch, Vector out) {
    ColumnPath field = columnAt(path).field();
    Column column = columnAt(path).column();
    if (!decode(column, batch, out).has(Vector.UNKNOWN)) return out;
    int depth = field.path().size();
    int[] early = new int[batch.count()];
    int count = 0;
    boolean anyAtEnd = false;
    for (int i = 0; i < batch.count(); i++) {
      if (out.kindAt(i) != Vector.UNKNOWN) continue;
      if (column.arrayDepth(column.codeAt(batch.rows()[i])) == depth) anyAtEnd = true;
      else early[count++] = i;
    }
    if (!anyAtEnd) return out;
    decode(block.column(field.arraysAt(depth)), batch, out);
    for (int i = 0; i < count; i++) out.setUnknown(early[i]);
    return out.finish();
  }

  @Override
  public final @Nullable Items items(List<String> path, boolean acrossArrays, Batch batch) {
    ColumnPath field = columnAt(path).field();
    Column column = columnAt(path).column();
    int depth = field.path().size();
    if (acrossArrays && column.arrayDepths().length == 1 && column.arrayDepths()[0] < depth) {
      return itemsAcross(field, column, batch);
    }
    return itemsOf(
        field.itemsAt(depth, ArrayItems.ItemKind.UNWOUND),
        List.of(),
        formsOf(column, depth, batch),
        batch);
  }

  /** Filters work on bitmaps, so a condition is tested once, for the whole block. */
  @Override
  public final Vector test(List<String> path, Condition condition, Batch batch, Vector out) {
    ColumnPath field = fieldAt(path);
    int number = scratch.conditions.computeIfAbsent(condition, first -> scratch.conditions.size());
    long[] matches =
        scratch.matches.computeIfAbsent(
            new FieldTest(field, number),
            first -> {
              int size = block.column(field).size();
              return new FieldFilter(field, condition, deadline)
                  .select(block, Bitmaps.range(size, 0, size));
            });
    long[] verdicts = out.start(batch.count()).payloads();
    int[] rows = batch.rows();
    for (int i = 0; i < batch.count(); i++) verdicts[i] = matches[rows[i] >>> 6] >>> rows[i] & 1;
    return out.finishAs(Vector.BOOLEAN);
  }

  private FieldColumn columnAt(List<String> path) {
    FieldColumn known = columns.get(path);
    if (known == null) {
      ColumnPath field = fieldAt(path);
      known = new FieldColumn(field, block.column(field));
      columns.put(path, known);
    }
    return known;
  }

  private ColumnPath fieldAt(List<String> path) {
    if (self.path().isEmpty()) return new ColumnPath(self.within(), path);
    return new ColumnPath(
        self.within(), Stream.concat(self.path().stream(), path.stream()).toList());
  }

  /** Leaves the positions that met an array unknown. */
  private Vector decode(Column column, Batch batch, Vector out) {
    int count = batch.count();
    Dictionary dictionary = column.dictionary();
    if (scratch.readsMostRows
        && dictionary.size() > Long.SIZE
        && scratch.preloaded.add(dictionary)) {
      scratch.touched = dictionary.preload();
    }
    long[] payloads = out.borrow(count, dictionary).payloads();
    if (!column.hasNumbers() && !column.hasArrays()) {
      column.codes().gather(batch.rows(), count, Column.FIRST_ENTRY, payloads);
      if (dictionary.isOpaque()) return out.finishAs(Vector.ENTRY);
      return dictionary.decode(out);
    }
    column.numbers().gather(batch.rows(), count, 0, payloads);
    if (column.hasOnlyNumbers() && column.codes().min() == column.codes().max()) {
      byte code = (byte) column.codes().min();
      if (code == Column.DOUBLE) {
        for (int i = 0; i < count; i++) payloads[i] = ColumnEncoding.reorder(payloads[i]);
      } else if (column.domain() == ColumnEncoding.REALS) {
        for (int i = 0; i < count; i++) payloads[i] = (long) ColumnEncoding.realOf(payloads[i]);
      } else {
        return out.finishAs(code)
            .within(
                Math.max(
                    Vector.bitsOf(column.numbers().min()), Vector.bitsOf(column.numbers().max())));
      }
      return out.finishAs(code);
    }
    long[] codes = scratch.numbers(count);
    column.codes().gather(batch.rows(), count, 0, codes);
    for (int i = 0; i < count; i++) {
      int code = (int) codes[i];
      if (code < Column.FIRST_ENTRY) {
        out.set(i, (byte) code, column.payloadOf(code, payloads[i]));
      } else if (code >= column.firstArrayCode()) {
        out.setUnknown(i);
      } else {
        out.set(
            i,
            dictionary.kindOf(code - Column.FIRST_ENTRY),
            dictionary.payloadOf(code - Column.FIRST_ENTRY));
      }
    }
    return out.finish();
  }

  /** What each row holds, where only an array after this many parts of the path counts as one. */
  private byte[] formsOf(Column column, int depth, Batch batch) {
    byte[] forms = new byte[batch.count()];
    if (column.codes().min() == column.codes().max()) {
      Arrays.fill(forms, formOf(column, (int) column.codes().min(), depth));
    } else {
      for (int i = 0; i < forms.length; i++) {
        forms[i] = formOf(column, column.codeAt(batch.rows()[i]), depth);
      }
    }
    return forms;
  }

  private static byte formOf(Column column, int code, int depth) {
    if (code >= column.firstArrayCode()) {
      return column.arrayDepth(code) == depth ? Items.ARRAY : Vector.UNKNOWN;
    }
    byte kind =
        code < Column.FIRST_ENTRY
            ? (byte) code
            : column.dictionary().kindOf(code - Column.FIRST_ENTRY);
    return Vector.isNullOrMissing(kind) ? kind : Items.SCALAR;
  }

  private Items itemsOf(ArrayItems items, List<String> rest, byte[] forms, Batch batch) {
    int count = batch.count();
    int[] owners = batch.rows();
    int[] starts = new int[count + 1];
    PackedLongs offsets = block.offsets(items).starts();
    long[] firsts = scratch.numbers(count);
    offsets.gather(owners, count, 0, firsts);
    int[] following = new int[count];
    for (int i = 0; i < count; i++) following[i] = owners[i] + 1;
    long[] ends = offsets.valuesAt(following);
    long total = 0;
    for (int i = 0; i < count; i++) {
      total += ends[i] - firsts[i];
      starts[i + 1] = (int) total;
    }
    Items.checkSize(total, count);
    // Each row is one past the last, except where an array starts. This needs no branch on lengths.
    int[] rows = new int[starts[count] + 1];
    for (int i = 0, shift = 0; i < count; i++) {
      int itsShift = (int) firsts[i] - starts[i];
      rows[starts[i]] += itsShift - shift;
      shift = itsShift;
    }
    for (int item = 0, shift = 0; item < starts[count]; item++) {
      shift += rows[item];
      rows[item] = item + shift;
    }
    return new Items(
        scratch.items.computeIfAbsent(
            new ColumnPath(items, rest), each -> new BlockFrame(block, deadline, scratch, each)),
        forms,
        starts,
        rows);
  }

  /**
   * What the objects of one array on the path have at the rest of it. Null if arrays nest there.
   */
  private @Nullable Items itemsAcross(ColumnPath field, Column column, Batch batch) {
    int depth = column.arrayDepths()[0];
    ArrayItems objects = field.itemsAt(depth, ArrayItems.ItemKind.DOCUMENTS);
    Column inner = block.column(new ColumnPath(objects, field.pathAfter(depth)));
    if (inner.hasArrays()) return null;
    byte[] forms = formsOf(column, depth, batch);
    for (int i = 0; i < forms.length; i++) {
      if (forms[i] == Items.SCALAR) forms[i] = Vector.UNKNOWN;
    }
    Items all = itemsOf(objects, field.pathAfter(depth), forms, batch);
    if (inner.hasOnlyNumbers() || (!inner.hasNumbers() && inner.dictionary().isOpaque())) {
      return all;
    }
    Vector present = decode(inner, new Batch(all.frame(), all.rows(), all.size()), new Vector());
    for (int i = 0; i < all.size(); i++) present.setBoolean(i, present.kindAt(i) != Vector.MISSING);
    return all.where(present);
  }

  /** The rows themselves. A row's position is its stored key. */
  private static final class BlockRows extends BlockFrame implements DocumentFrame {
    private final BlockView.DocumentReader documents;

    /** Read only if a query needs them, which most do not. */
    private @Nullable RowKeys keys;

    BlockRows(BlockView block, Deadline deadline) {
      super(block, deadline, new BlockScratch(), new ColumnPath(null, List.of()));
      this.documents = block.documentReader();
    }

    @Override
    public Deferred document(int row) {
      byte[] key = keys().get(row);
      BlockView.DocumentReader reader = documents;
      return new Deferred(() -> new RawBsonDocument(reader.read(row, key)), key.length);
    }

    @Override
    public void appendPosition(int row, KeyBuilder key) {
      keys().appendTo(key, row);
    }

    @Override
    public long positionPrefix(int row) {
      return keys().wordAt(row, KeySpace.PREFIX_BYTES);
    }

    private RowKeys keys() {
      if (keys == null) keys = ((BlockFrame) this).block.keys();
      return keys;
    }
  }
}
