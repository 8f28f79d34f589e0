/** What a run measured, as figures, tables and a chart. */
@NullMarked
package dev.sheaf.bench.result;

import org.jspecify.annotations.NullMarked;
