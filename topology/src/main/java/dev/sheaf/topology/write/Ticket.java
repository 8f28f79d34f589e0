package dev.sheaf.topology.write;

import dev.sheaf.topology.command.RequestId;

/**
 * All that chance and the clock decide about a write. A retry under the same idempotency key gets
 * the first ticket, so it sends the same commands, and the shards answer with their first outcomes.
 *
 * @param digest of the request, to tell a retry from another use of the key
 */
public record Ticket(
    byte[] digest, Routing.All routed, RequestId request, long time, Snowflakes.Run ids) {}
