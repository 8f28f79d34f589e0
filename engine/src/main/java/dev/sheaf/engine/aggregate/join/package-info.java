/**
 * Hash joins on vectors: rows kept as columns, their keys, and the index that finds a row's
 * matches.
 */
@NullMarked
package dev.sheaf.engine.aggregate.join;

import org.jspecify.annotations.NullMarked;
