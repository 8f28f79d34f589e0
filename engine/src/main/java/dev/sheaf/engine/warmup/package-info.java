/** Runs the engine on made-up data as an instance starts, so that its first queries are fast. */
@NullMarked
package dev.sheaf.engine.warmup;

import org.jspecify.annotations.NullMarked;
