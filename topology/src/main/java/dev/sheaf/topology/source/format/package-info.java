/** The ways in which a topic may spell rows: plain JSON, Kafka Connect's and Debezium's. */
@NullMarked
package dev.sheaf.topology.source.format;

import org.jspecify.annotations.NullMarked;
