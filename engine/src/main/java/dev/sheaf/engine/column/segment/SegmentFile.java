package dev.sheaf.engine.column.segment;

import dev.sheaf.engine.column.block.BlockPart;
import dev.sheaf.engine.column.block.Column;
import dev.sheaf.engine.column.block.ColumnBounds;
import dev.sheaf.engine.column.block.FieldNames;
import dev.sheaf.engine.column.block.ItemOffsets;
import dev.sheaf.engine.column.block.ValueBloom;
import dev.sheaf.engine.value.RawBson;
import dev.sheaf.engine.vector.ByteReader;
import dev.sheaf.engine.vector.ByteSink;
import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.Map;
import java.util.stream.Stream;
import java.util.zip.CRC32C;
import net.jpountz.lz4.LZ4Factory;
import net.jpountz.lz4.LZ4SafeDecompressor;
import org.jspecify.annotations.Nullable;

/**
 * One segment's file, which is batches of parts, end to end. The first has the common columns, and
 * later ones what queries have added. A batch is:
 *
 * <ol>
 *   <li>the length of its entries and their checksum, in four bytes each;
 *   <li>its entries: the rows that it was built from, then each part's name, origin, lengths,
 *       checksum and bounds;
 *   <li>the parts, each compressed with LZ4 or not at all.
 * </ol>
 *
 * <p>Nothing is flushed to the disk. A batch whose entries fail their checksum ends the file, and a
 * part that fails its own counts as absent. The entries' checksum takes in the segment's id, so
 * another's file is refused too.
 */
public record SegmentFile(SegmentFiles files, long segment) {
  private static final LZ4SafeDecompressor DECOMPRESSOR =
      LZ4Factory.fastestInstance().safeDecompressor();
  private static final int HEADER_BYTES = 2 * Integer.BYTES;
  private static final int MAX_ENTRIES_BYTES = 1 << 20;

  /** Past this many parts, further ones are only cached. */
  private static final int MAX_PARTS = 512;

  public SegmentDirectory directory() {
    Map<PartName, SegmentDirectory.StoredPart> parts = new HashMap<>();
    long end = 0;
    int written = 0;
    for (byte[] entries = entriesAt(end); entries != null; entries = entriesAt(end)) {
      ByteReader in = new ByteReader(entries);
      long[] rows = in.words();
      for (end += HEADER_BYTES + entries.length; in.hasMore(); written++) {
        PartName name = PartName.read(in);
        PartOrigin origin = new PartOrigin(in.int64(), in.int64(), rows.length == 0 ? null : rows);
        var part =
            new SegmentDirectory.StoredPart(
                origin,
                end,
                (int) in.varying(),
                (int) in.varying(),
                (int) in.varying(),
                ColumnBounds.read(in));
        parts.put(name, part);
        end += part.length();
      }
    }
    return new SegmentDirectory(parts, end, written);
  }

  /** Null if the part is damaged or gone. */
  public @Nullable BlockPart read(PartName name, SegmentDirectory.StoredPart part) {
    byte[] payload = new byte[part.length()];
    if (!files.read(segment, part.offset(), payload) || checksumOf(0, payload) != part.checksum()) {
      return null;
    }
    byte[] plain = payload;
    if (part.plainLength() != part.length()) {
      plain = new byte[part.plainLength()];
      DECOMPRESSOR.decompress(payload, plain);
    }
    ByteReader in = new ByteReader(plain);
    return switch (name.kind()) {
      case COLUMN -> Column.read(in);
      case OFFSETS -> ItemOffsets.read(in);
      case BLOOM -> new ValueBloom(in.words());
      default -> FieldNames.read(in);
    };
  }

  /**
   * Adds a batch, unless the file is full or is over {@code maxBytes} already. For one thread at a
   * time.
   */
  public boolean append(PartBatch batch, long maxBytes) {
    SegmentDirectory held = directory();
    byte[] entries = batch.entries();
    if (held.written() >= MAX_PARTS
        || held.end() > maxBytes
        || entries.length > MAX_ENTRIES_BYTES) {
      return false;
    }
    byte[] header =
        new ByteSink().int32(entries.length).int32(checksumOf(segment, entries)).toArray();
    return files.write(
        segment,
        held.end(),
        Stream.concat(Stream.of(header, entries), batch.payloads().stream()).toList());
  }

  static int checksumOf(long seed, byte[] bytes) {
    CRC32C checksum = new CRC32C();
    checksum.update(ByteBuffer.allocate(Long.BYTES).putLong(seed).array());
    checksum.update(bytes);
    return (int) checksum.getValue();
  }

  private byte @Nullable [] entriesAt(long offset) {
    byte[] header = new byte[HEADER_BYTES];
    if (!files.read(segment, offset, header)) return null;
    int length = RawBson.int32(header, 0);
    if (length <= 0 || length > MAX_ENTRIES_BYTES) return null;
    byte[] entries = new byte[length];
    boolean isSound =
        files.read(segment, offset + HEADER_BYTES, entries)
            && checksumOf(segment, entries) == RawBson.int32(header, Integer.BYTES);
    return isSound ? entries : null;
  }
}
