/** The bounds that one request works within. */
@NullMarked
package dev.sheaf.engine.limit;

import org.jspecify.annotations.NullMarked;
