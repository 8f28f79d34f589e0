/** Collections, indexes and operations, as clients manage them. */
@NullMarked
package dev.sheaf.topology.admin;

import org.jspecify.annotations.NullMarked;
