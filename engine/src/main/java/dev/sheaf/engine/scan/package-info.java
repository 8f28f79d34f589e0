/** Reads one shard: chooses an access path for a query, and gives its rows. */
@NullMarked
package dev.sheaf.engine.scan;

import org.jspecify.annotations.NullMarked;
