package dev.sheaf.api.http;

import dev.sheaf.engine.value.DocumentLimit;
import java.net.URI;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Where an instance listens, and what it lets in.
 *
 * @param port 0 for any free one
 * @param advertise where other instances reach this one, unless that is where it listens
 * @param allowedOrigins other sites whose pages may call it
 * @param maxRequests how many clients' requests may be under way at once
 */
public record HttpSettings(
    String bind,
    int port,
    @Nullable URI advertise,
    Set<String> allowedOrigins,
    int maxRequests,
    int maxRequestBytes,
    DocumentLimit documents) {}
