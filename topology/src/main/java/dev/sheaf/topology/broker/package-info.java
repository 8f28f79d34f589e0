/** A real Kafka broker inside this process, for one machine. */
@NullMarked
package dev.sheaf.topology.broker;

import org.jspecify.annotations.NullMarked;
