/** A shard's sorted keys and values, as the engine reads them. */
@NullMarked
package dev.sheaf.engine.store;

import org.jspecify.annotations.NullMarked;
