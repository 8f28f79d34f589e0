/** One copy of a shard on this instance: its keys, what is derived from them, and its commits. */
@NullMarked
package dev.sheaf.topology.store;

import org.jspecify.annotations.NullMarked;
