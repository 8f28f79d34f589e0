/** BSON values: reading them in place, their order, and the byte encoding that keeps it. */
@NullMarked
package dev.sheaf.engine.value;

import org.jspecify.annotations.NullMarked;
