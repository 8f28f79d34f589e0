package dev.sheaf.engine.column.segment;

import dev.sheaf.engine.column.block.BlockPart;
import dev.sheaf.engine.column.block.Column;
import dev.sheaf.engine.column.block.ColumnBounds;
import dev.sheaf.engine.column.block.FieldNames;
import dev.sheaf.engine.column.block.ItemOffsets;
import dev.sheaf.engine.column.block.ValueBloom;
import dev.sheaf.engine.vector.ByteSink;
import java.util.ArrayList;
import java.util.List;
import net.jpountz.lz4.LZ4Compressor;
import net.jpountz.lz4.LZ4Factory;
import org.jspecify.annotations.Nullable;

/**
 * Parts that are written to a segment's file together. Each is encoded as it is added. See {@link
 * SegmentFile}.
 */
public final class PartBatch {
  private static final LZ4Compressor COMPRESSOR = LZ4Factory.fastestInstance().fastCompressor();
  private static final ColumnBounds NO_BOUNDS = new ColumnBounds(List.of());

  private final ByteSink entries = new ByteSink();
  private final ByteSink plain = new ByteSink();
  private final List<byte[]> payloads = new ArrayList<>();

  /** {@code rows} are those that all its parts were built from, or null for all. */
  public PartBatch(long @Nullable [] rows) {
    entries.words(rows == null ? new long[0] : rows);
  }

  /** A column of the rows brings its Bloom filter along, if it has use for one. */
  public void add(PartName name, PartOrigin origin, BlockPart part) {
    encode(part, plain.clear());
    byte[] payload = COMPRESSOR.compress(plain.array(), 0, plain.length());
    // Reading is faster with no decompressing, so that must save a good deal.
    if (payload.length >= plain.length() - plain.length() / 5) payload = plain.toArray();
    payloads.add(payload);
    name.write(entries);
    entries
        .int64(origin.id())
        .int64(origin.alignedWith())
        .varying(payload.length)
        .varying(plain.length())
        .varying(SegmentFile.checksumOf(0, payload));
    (part instanceof Column column ? ColumnBounds.of(column) : NO_BOUNDS).write(entries);
    ValueBloom bloom =
        part instanceof Column column && name.field().within() == null
            ? ValueBloom.of(column)
            : null;
    if (bloom != null) add(PartName.bloomOf(name.field()), origin, bloom);
  }

  byte[] entries() {
    return entries.toArray();
  }

  List<byte[]> payloads() {
    return payloads;
  }

  private static void encode(BlockPart part, ByteSink out) {
    if (part instanceof Column column) {
      column.write(out);
    } else if (part instanceof ItemOffsets offsets) {
      offsets.write(out);
    } else if (part instanceof ValueBloom bloom) {
      out.words(bloom.words());
    } else {
      ((FieldNames) part).write(out);
    }
  }
}
