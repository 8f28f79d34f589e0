/** Text search: the terms of a string, a document's scores for them, and what a search asks. */
@NullMarked
package dev.sheaf.engine.text;

import org.jspecify.annotations.NullMarked;
