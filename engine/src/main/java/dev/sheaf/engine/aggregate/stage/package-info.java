/** The stages of a pipeline, each as a step from rows to rows. */
@NullMarked
package dev.sheaf.engine.aggregate.stage;

import org.jspecify.annotations.NullMarked;
