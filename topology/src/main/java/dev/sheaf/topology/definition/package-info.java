/** What the catalog keeps, and how records become stored bytes. */
@NullMarked
package dev.sheaf.topology.definition;

import org.jspecify.annotations.NullMarked;
