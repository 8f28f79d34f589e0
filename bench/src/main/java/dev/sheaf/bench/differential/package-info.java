/** Sends random cases to Sheaf and to MongoDB, and shrinks those on which they differ. */
@NullMarked
package dev.sheaf.bench.differential;

import org.jspecify.annotations.NullMarked;
