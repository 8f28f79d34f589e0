/** Extended JSON to BSON and back: relaxed or canonical in, relaxed out. */
@NullMarked
package dev.sheaf.engine.json;

import org.jspecify.annotations.NullMarked;
