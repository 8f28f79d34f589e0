/** Shard keys, chunks, and the key ranges that a filter can match. */
@NullMarked
package dev.sheaf.engine.route;

import org.jspecify.annotations.NullMarked;
