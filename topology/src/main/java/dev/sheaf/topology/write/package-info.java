/** Takes clients' writes to the shards that they concern. */
@NullMarked
package dev.sheaf.topology.write;

import org.jspecify.annotations.NullMarked;
