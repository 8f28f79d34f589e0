/** Groups and their accumulators, whose results depend on neither the split nor the order. */
@NullMarked
package dev.sheaf.engine.aggregate.group;

import org.jspecify.annotations.NullMarked;
