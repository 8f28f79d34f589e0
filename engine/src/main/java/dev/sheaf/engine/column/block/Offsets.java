package dev.sheaf.engine.column.block;

/** The items of position {@code p} are the positions from {@code starts[p]} to the next start. */
public record Offsets(int[] starts) implements BlockPart {
  @Override
  public long bytes() {
    return (long) Integer.BYTES * starts.length;
  }
}
