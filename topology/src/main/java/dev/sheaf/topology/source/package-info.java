/** Reads a collection's source topic, and sends its records to the shards. */
@NullMarked
package dev.sheaf.topology.source;

import org.jspecify.annotations.NullMarked;
