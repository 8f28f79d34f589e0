/** Where a collection's documents lie, and the rules that a write must keep. */
@NullMarked
package dev.sheaf.engine.layout;

import org.jspecify.annotations.NullMarked;
