/** One field of one block of documents, as arrays of primitives. */
@NullMarked
package dev.sheaf.engine.column.block;

import org.jspecify.annotations.NullMarked;
