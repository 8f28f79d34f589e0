/**
 * Shows what a source would make of a topic before there is one, and suggests its settings. Start
 * with {@link TopicBrowser}. Nothing here writes to Kafka.
 */
@NullMarked
package dev.sheaf.topology.source.preview;

import org.jspecify.annotations.NullMarked;
