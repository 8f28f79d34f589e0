/** How an instance reaches the shards and the catalog, wherever they run. */
@NullMarked
package dev.sheaf.topology.cluster;

import org.jspecify.annotations.NullMarked;
