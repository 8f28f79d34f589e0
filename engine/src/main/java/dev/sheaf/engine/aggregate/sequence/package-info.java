/**
 * Stages that go through rows in their order, on the router: windows, gaps to fill, and even
 * buckets.
 */
@NullMarked
package dev.sheaf.engine.aggregate.sequence;

import org.jspecify.annotations.NullMarked;
