package dev.sheaf.engine.column.block;

import dev.sheaf.engine.vector.ByteReader;
import dev.sheaf.engine.vector.ByteSink;
import java.util.HashSet;
import java.util.Set;

/**
 * The names of the top-level fields of a block's documents.
 *
 * @param areAll false if there were too many to list
 */
public record FieldNames(Set<String> names, boolean areAll) implements BlockPart {
  private static final int NAME_OVERHEAD_BYTES = 64;

  public static FieldNames read(ByteReader in) {
    Set<String> names = new HashSet<>();
    for (long left = in.varying(); left > 0; left--) names.add(in.text());
    return new FieldNames(names, in.oneByte() != 0);
  }

  public void write(ByteSink out) {
    out.varying(names.size());
    names.forEach(out::text);
    out.put(areAll ? 1 : 0);
  }

  public boolean rulesOut(String name) {
    return areAll && !names.contains(name);
  }

  @Override
  public long bytes() {
    return names.stream().mapToLong(name -> NAME_OVERHEAD_BYTES + 2L * name.length()).sum();
  }
}
