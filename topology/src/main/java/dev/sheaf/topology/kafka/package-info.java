/** The topics that a cluster keeps in Kafka, and the clients that reach them. */
@NullMarked
package dev.sheaf.topology.kafka;

import org.jspecify.annotations.NullMarked;
