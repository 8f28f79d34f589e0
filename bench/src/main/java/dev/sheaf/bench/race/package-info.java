/** Loads each engine in turn and times it. */
@NullMarked
package dev.sheaf.bench.race;

import org.jspecify.annotations.NullMarked;
