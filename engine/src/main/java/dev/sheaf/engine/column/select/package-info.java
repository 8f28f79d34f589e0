/** Filters, sorts and distinct values over one block, as operations on sets of positions. */
@NullMarked
package dev.sheaf.engine.column.select;

import org.jspecify.annotations.NullMarked;
