/** Where data lives and how it changes. {@link dev.sheaf.topology.Node} is the way in. */
@NullMarked
package dev.sheaf.topology;

import org.jspecify.annotations.NullMarked;
