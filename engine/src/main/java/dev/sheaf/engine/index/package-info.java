/** What an index is, and the entries that a document has in it. */
@NullMarked
package dev.sheaf.engine.index;

import org.jspecify.annotations.NullMarked;
