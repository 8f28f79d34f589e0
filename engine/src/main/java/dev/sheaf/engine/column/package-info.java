/**
 * The column store: a shard's documents as compressed columns, which follow every write. Start with
 * {@code ColumnScan} for reads, and {@code table.ShardColumns} for writes.
 */
@NullMarked
package dev.sheaf.engine.column;

import org.jspecify.annotations.NullMarked;
