/** Decides which chunks to split and move, and has the catalog do it. */
@NullMarked
package dev.sheaf.topology.balance;

import org.jspecify.annotations.NullMarked;
