/** Starts Sheaf and MongoDB as processes, and leaves nothing of them behind. */
@NullMarked
package dev.sheaf.bench.server;

import org.jspecify.annotations.NullMarked;
