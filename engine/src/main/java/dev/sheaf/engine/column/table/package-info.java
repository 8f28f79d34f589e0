/** Which documents lie in which block at each commit, and the cache that holds it all. */
@NullMarked
package dev.sheaf.engine.column.table;

import org.jspecify.annotations.NullMarked;
