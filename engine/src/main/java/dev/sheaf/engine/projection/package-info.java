/** Reshaping a document: a find's projection, and the stages that add or remove fields. */
@NullMarked
package dev.sheaf.engine.projection;

import org.jspecify.annotations.NullMarked;
