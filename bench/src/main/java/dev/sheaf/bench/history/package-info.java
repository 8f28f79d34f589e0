/** What the clients of a chaos run saw, and the file that keeps it. */
@NullMarked
package dev.sheaf.bench.history;

import org.jspecify.annotations.NullMarked;
