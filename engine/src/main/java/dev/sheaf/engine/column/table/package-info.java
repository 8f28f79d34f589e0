/**
 * Tracks which documents are in which block at each write, and keeps the segments up in the
 * background. Start with {@code ShardColumns}, then {@code Journal}, {@code TableScan} and {@code
 * TableUpkeep}.
 */
@NullMarked
package dev.sheaf.engine.column.table;

import org.jspecify.annotations.NullMarked;
