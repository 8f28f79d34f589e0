/** Filters: a tree for planners to read, and matchers compiled from it. */
@NullMarked
package dev.sheaf.engine.filter;

import org.jspecify.annotations.NullMarked;
