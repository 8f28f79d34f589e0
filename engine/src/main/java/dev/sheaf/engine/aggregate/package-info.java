/** Pipelines: how they are read, split between the shards and the router, and run. */
@NullMarked
package dev.sheaf.engine.aggregate;

import org.jspecify.annotations.NullMarked;
