/** Aggregation expressions: their tree, and the operators, one family to a file. */
@NullMarked
package dev.sheaf.engine.expression;

import org.jspecify.annotations.NullMarked;
