/** Reads a collection's changes for its listeners. */
@NullMarked
package dev.sheaf.topology.changes;

import org.jspecify.annotations.NullMarked;
