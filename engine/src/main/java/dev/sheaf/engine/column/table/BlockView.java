package dev.sheaf.engine.column.table;

import dev.sheaf.engine.column.block.ArrayItems;
import dev.sheaf.engine.column.block.BitSlicedIndex;
import dev.sheaf.engine.column.block.Bitmaps;
import dev.sheaf.engine.column.block.BlockPart;
import dev.sheaf.engine.column.block.Column;
import dev.sheaf.engine.column.block.ColumnBounds;
import dev.sheaf.engine.column.block.ColumnPath;
import dev.sheaf.engine.column.block.FieldNames;
import dev.sheaf.engine.column.block.ItemOffsets;
import dev.sheaf.engine.column.block.RowKeys;
import dev.sheaf.engine.column.block.ValueBloom;
import dev.sheaf.engine.column.block.ValueLocations;
import dev.sheaf.engine.column.segment.PartBatch;
import dev.sheaf.engine.column.segment.PartName;
import dev.sheaf.engine.column.segment.PartOrigin;
import dev.sheaf.engine.column.segment.SegmentDirectory;
import dev.sheaf.engine.route.KeyRanges;
import dev.sheaf.engine.store.KeyValues;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * One query's view of one block. A column that is neither cached nor stored is built from the
 * documents, which are read at most once, and is added to the segment's file.
 */
public final class BlockView {
  /**
   * A bit-sliced index takes as long to build as dozens of comparisons, so a column must be in use.
   */
  private static final int USES_BEFORE_SLICING = 6;

  private final LiveBlock block;
  private final BlockTable table;
  private final BlockParts parts;
  private final Set<ColumnPath> wanted;
  private final KeyValues store;
  private final Map<ArrayItems, ValueLocations> locatedItems = new HashMap<>();
  private @Nullable ValueLocations locatedRows;

  /**
   * @param wanted columns that are built along with the first that needs the documents
   */
  BlockView(LiveBlock block, BlockTable table, KeyValues store, Set<ColumnPath> wanted) {
    this.block = block;
    this.table = table;
    this.store = store;
    this.wanted = wanted;
    this.parts = new BlockParts(block, table, store);
  }

  /** For documents that are at hand already. */
  BlockView with(byte[][] documents) {
    locatedRows = ValueLocations.rows(documents);
    return this;
  }

  /** How many rows it has, live or dead. */
  public int size() {
    return block.block().size();
  }

  /** The stored key of each row, live or dead, in ascending order. A segment has to read them. */
  public RowKeys keys() {
    return parts.keys();
  }

  /** The set of live rows whose stored keys are in the ranges. */
  public long[] liveWithin(KeyRanges ranges) {
    return block.within() == ranges.fingerprint()
        ? block.rows()
        : Bitmaps.and(block.rows(), keys().within(ranges));
  }

  /** Reads live rows' whole documents, also after the block has been left. */
  public DocumentReader documentReader() {
    return new DocumentReader(this);
  }

  public Column column(ColumnPath field) {
    return (Column) builtColumn(plainest(field)).part();
  }

  public ItemOffsets offsets(ArrayItems items) {
    return (ItemOffsets) builtOffsets(plainest(items)).part();
  }

  /** What is known of a column of the rows without reading it, if anything. */
  public @Nullable ColumnBounds bounds(ColumnPath field) {
    SegmentDirectory.StoredPart stored = parts.stored(PartName.of(field), 0);
    return stored == null ? null : stored.bounds();
  }

  /** The Bloom filter of a column of the rows, if it has one. */
  public @Nullable ValueBloom bloom(ColumnPath field) {
    BlockCache.CachedPart found = parts.find(PartName.bloomOf(field), 0);
    return found == null ? null : (ValueBloom) found.part();
  }

  /** The bit-sliced index of a column's numbers or codes, or null if it would not pay. */
  public @Nullable BitSlicedIndex bitSlices(ColumnPath field, Column.Half half) {
    ColumnPath plain = plainest(field);
    BlockCache.CachedPart source = builtColumn(plain);
    if (source.uses().get() < USES_BEFORE_SLICING) return null;
    PartName name =
        new PartName(
            half == Column.Half.NUMBERS
                ? PartName.PartKind.NUMBER_SLICES
                : PartName.PartKind.CODE_SLICES,
            plain);
    BlockCache.CachedPart part = parts.find(name, source.origin().id());
    if (part == null && table.cache().hasRoom()) {
      Column column = (Column) source.part();
      part =
          parts.keep(
              name,
              BitSlicedIndex.of(column.packed(half), column.size()),
              PartOrigin.of(source.origin().id(), null));
    }
    return part == null ? null : (BitSlicedIndex) part.part();
  }

  /**
   * Adds the common columns to a segment's file unless it has them, and any of these that it lacks.
   */
  boolean complete(Set<ColumnPath> fields) {
    parts.forgetDirectory();
    if (!parts.directory().hasCommonColumns()
        && !parts.store(CommonParts.of(locate(null), block.live()))) {
      return false;
    }
    for (ColumnPath field : fields) {
      if (field.within() != null || bounds(field) == null) column(field);
    }
    return true;
  }

  /** The name under which a column is kept. Several names often stand for the same values. */
  private ColumnPath plainest(ColumnPath field) {
    ArrayItems within = field.within();
    if (within == null && !field.whole()) return field;
    ColumnPath plain = new ColumnPath(within == null ? null : plainest(within), field.path());
    boolean differs = field.whole() && ((Column) builtColumn(plain).part()).hasArrays();
    return differs ? new ColumnPath(plain.within(), field.path(), true) : plain;
  }

  private ArrayItems plainest(ArrayItems items) {
    ArrayItems unwound = new ArrayItems(plainest(items.array()), ArrayItems.ItemKind.UNWOUND);
    boolean isSame =
        items.kind() == unwound.kind()
            || ((ItemOffsets) builtOffsets(unwound).part()).areDocuments();
    return isSame ? unwound : new ArrayItems(unwound.array(), items.kind());
  }

  private BlockCache.CachedPart builtColumn(ColumnPath field) {
    PartName name = PartName.of(field);
    long alignment = alignmentIn(field.within());
    BlockCache.CachedPart part = parts.find(name, alignment);
    if (part == null && !field.whole()) part = derived(field, alignment);
    if (part != null) return part;
    table.noteBuilt(field);
    return built(name, alignment, () -> locate(field.within()).column(field));
  }

  /** A column that follows from the fields' names, or from the column of a shorter path. */
  private BlockCache.@Nullable CachedPart derived(ColumnPath field, long alignment) {
    List<String> path = field.path();
    BlockCache.CachedPart names =
        field.within() == null && !path.isEmpty() ? parts.find(PartName.FIELD_NAMES, 0) : null;
    if (names != null && ((FieldNames) names.part()).rulesOut(path.get(0))) {
      return parts.keep(PartName.of(field), Column.missing(size()), names.origin());
    }
    for (int length = 0; length < path.size(); length++) {
      BlockCache.CachedPart shorter =
          parts.find(
              PartName.of(new ColumnPath(field.within(), path.subList(0, length))), alignment);
      Column column = shorter == null ? null : ((Column) shorter.part()).ofLongerPath();
      if (shorter != null && column != null) {
        return parts.keep(PartName.of(field), column, shorter.origin());
      }
    }
    return null;
  }

  private BlockCache.CachedPart builtOffsets(ArrayItems items) {
    PartName name = PartName.of(items);
    long alignment = alignmentIn(items.array().within());
    BlockCache.CachedPart part = parts.find(name, alignment);
    return part != null
        ? part
        : built(name, alignment, () -> locate(items.array().within()).offsets(items));
  }

  private long alignmentIn(@Nullable ArrayItems within) {
    return within == null ? 0 : builtOffsets(within).origin().id();
  }

  private BlockCache.CachedPart built(PartName name, long alignment, Supplier<BlockPart> build) {
    // Queries that need the same missing part wait for the first, which builds it for all.
    synchronized (block.block()) {
      BlockCache.CachedPart part = parts.find(name, alignment);
      if (part != null) return part;
      boolean firstRead = locatedRows == null;
      part = parts.keep(name, build.get(), PartOrigin.of(alignment, block.live()));
      if (block.block().isSegment()) {
        PartBatch batch = new PartBatch(block.live());
        batch.add(name, part.origin(), part.part());
        if (parts.store(batch) && firstRead) table.noteIncomplete();
      }
      if (firstRead) wanted.forEach(this::column);
      return part;
    }
  }

  private ValueLocations locate(@Nullable ArrayItems items) {
    if (items == null) {
      if (locatedRows == null) {
        locatedRows = ValueLocations.rows(new BlockDocuments(block, keys(), store).read());
      }
      return locatedRows;
    }
    ValueLocations located = locatedItems.get(items);
    if (located == null) {
      located =
          locate(items.array().within()).items(items, (ItemOffsets) builtOffsets(items).part());
      locatedItems.put(items, located);
    }
    return located;
  }

  /** Fetches documents one by one, unless reading the whole block is cheaper or has been done. */
  public static final class DocumentReader {
    private static final int ROWS_PER_FETCH = 8;

    private final KeyValues store;
    private @Nullable BlockView view;
    private int fetched;

    private DocumentReader(BlockView view) {
      this.store = view.store;
      this.view = view;
    }

    public byte[] read(int row, byte[] storedKey) {
      if (view != null
          && (view.locatedRows != null
              || (view.block.block().facts().isDense()
                  && ++fetched > view.size() / ROWS_PER_FETCH))) {
        return view.locate(null).document(row);
      }
      return Objects.requireNonNull(store.getOnce(storedKey), "a live row's document");
    }

    /** Lets go of the block, whose documents may be many. */
    public void leave() {
      view = null;
    }
  }
}
