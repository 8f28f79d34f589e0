/** Sort keys, and sorting within a query's memory. */
@NullMarked
package dev.sheaf.engine.sort;

import org.jspecify.annotations.NullMarked;
