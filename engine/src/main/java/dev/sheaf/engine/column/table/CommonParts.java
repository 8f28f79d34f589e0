package dev.sheaf.engine.column.table;

import dev.sheaf.engine.column.block.ArrayItems;
import dev.sheaf.engine.column.block.BlockPart;
import dev.sheaf.engine.column.block.Column;
import dev.sheaf.engine.column.block.ColumnPath;
import dev.sheaf.engine.column.block.CommonColumns;
import dev.sheaf.engine.column.block.ItemOffsets;
import dev.sheaf.engine.column.block.ValueLocations;
import dev.sheaf.engine.column.segment.PartBatch;
import dev.sheaf.engine.column.segment.PartName;
import dev.sheaf.engine.column.segment.PartOrigin;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Gathers the {@link CommonColumns} of a segment for its file. */
final class CommonParts implements CommonColumns.PartSink {
  private final long @Nullable [] live;
  private final PartBatch batch;
  private final Map<ArrayItems, Long> offsetIds = new HashMap<>();

  private CommonParts(long @Nullable [] live) {
    this.live = live;
    this.batch = new PartBatch(live);
  }

  /** {@code live} are the rows that have a document, or null for all. */
  static PartBatch of(ValueLocations rows, long @Nullable [] live) {
    CommonParts parts = new CommonParts(live);
    parts.add(PartName.FIELD_NAMES, null, CommonColumns.build(rows, parts));
    return parts.batch;
  }

  @Override
  public void column(ColumnPath field, Column column) {
    add(PartName.of(field), field.within(), column);
  }

  @Override
  public void offsets(ArrayItems items, ItemOffsets offsets) {
    offsetIds.put(items, add(PartName.of(items), items.array().within(), offsets));
  }

  private long add(PartName name, @Nullable ArrayItems within, BlockPart part) {
    PartOrigin origin = PartOrigin.of(offsetIds.getOrDefault(within, 0L), live);
    batch.add(name, origin, part);
    return origin.id();
  }
}
