package dev.sheaf.engine.column.block;

/** A structure that is made for one block, and cached or evicted on its own. */
public interface BlockPart {
  long bytes();
}
