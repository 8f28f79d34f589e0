/** RocksDB behind the engine's store interfaces. */
@NullMarked
package dev.sheaf.topology.rocks;

import org.jspecify.annotations.NullMarked;
