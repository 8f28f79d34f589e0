/** Expressions over batches of positions, with the row evaluator for what they cannot do. */
@NullMarked
package dev.sheaf.engine.column.vector;

import org.jspecify.annotations.NullMarked;
