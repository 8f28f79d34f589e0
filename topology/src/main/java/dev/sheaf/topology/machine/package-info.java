/** What each command does to the state of a shard or of the catalog. No Kafka here. */
@NullMarked
package dev.sheaf.topology.machine;

import org.jspecify.annotations.NullMarked;
