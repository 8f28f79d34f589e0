/** The catalog's state machine, which decides collections, chunk maps and operations. */
@NullMarked
package dev.sheaf.topology.catalog;

import org.jspecify.annotations.NullMarked;
