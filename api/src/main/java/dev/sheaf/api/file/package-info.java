/** Moves documents between files and a collection, in bounded memory. */
@NullMarked
package dev.sheaf.api.file;

import org.jspecify.annotations.NullMarked;
