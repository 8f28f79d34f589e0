/** The command line of {@code bench/run}. */
@NullMarked
package dev.sheaf.bench.cli;

import org.jspecify.annotations.NullMarked;
