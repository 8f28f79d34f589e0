/** Scans over columns that are built on first use and follow every write. */
@NullMarked
package dev.sheaf.engine.column;

import org.jspecify.annotations.NullMarked;
