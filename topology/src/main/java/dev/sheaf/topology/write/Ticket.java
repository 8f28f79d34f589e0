package dev.sheaf.topology.write;

import dev.sheaf.topology.command.RequestId;
import java.util.List;

/**
 * All that chance and the clock decide about a write. A retry under the same idempotency key gets
 * the first ticket, so it sends the same commands, and the shards answer with their first outcomes.
 *
 * @param digest of the request, to tell a retry from another use of the key
 * @param collections the ids of those that it writes to
 */
public record Ticket(
    byte[] digest, List<Integer> collections, RequestId request, long time, Snowflakes.Run ids) {}
