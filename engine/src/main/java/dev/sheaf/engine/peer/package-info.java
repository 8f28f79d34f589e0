/** Calls between instances, whatever carries them. */
@NullMarked
package dev.sheaf.engine.peer;

import org.jspecify.annotations.NullMarked;
