/**
 * The second front door: MongoDB's wire protocol, answered as a {@code mongos} does. {@link
 * dev.sheaf.api.wire.WireServer} takes connections, and {@code WireConnection} hands each message
 * to {@code command.Commands}, which only translates it for the services.
 */
@NullMarked
package dev.sheaf.api.wire;

import org.jspecify.annotations.NullMarked;
