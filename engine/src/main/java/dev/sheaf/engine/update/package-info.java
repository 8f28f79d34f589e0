/** Changing one document: by operators, by a replacement or by a pipeline. */
@NullMarked
package dev.sheaf.engine.update;

import org.jspecify.annotations.NullMarked;
