package dev.sheaf.api.http;

import dev.sheaf.api.access.Key;
import dev.sheaf.api.access.KeyFile;
import dev.sheaf.api.access.Role;
import dev.sheaf.api.peer.Sweeper;
import java.util.Optional;
import org.eclipse.jetty.http.HttpHeader;
import org.eclipse.jetty.http.HttpStatus;
import org.eclipse.jetty.server.Request;
import org.jspecify.annotations.Nullable;

/** Holds each request to its key's role, before any of its body is read. */
final class KeyGuard implements AutoCloseable {
  private static final String BEARER = "Bearer ";
  private static final long REFRESH_MILLIS = 1000;
  private static final Problem NO_KEY =
      new Problem(
          HttpStatus.UNAUTHORIZED_401,
          "key_required",
          "This instance needs a key. Send one as the header 'Authorization: Bearer KEY'.");
  private static final Problem UNKNOWN_KEY =
      new Problem(
          HttpStatus.UNAUTHORIZED_401,
          "unknown_key",
          "This instance does not know that key. 'sheaf key' adds one to its --keys file.");

  private final @Nullable KeyFile keys;
  private final @Nullable Sweeper refresher;

  /** Without keys, everything passes. */
  KeyGuard(@Nullable KeyFile keys) {
    this.keys = keys;
    this.refresher = keys == null ? null : new Sweeper("sheaf-keys", REFRESH_MILLIS, keys::refresh);
  }

  /** Why the request may not pass. */
  Optional<Problem> screen(Request request, Role needed) {
    if (keys == null || needed == Role.ANYONE) return Optional.empty();
    String header = request.getHeaders().get(HttpHeader.AUTHORIZATION);
    if (header == null || !header.regionMatches(true, 0, BEARER, 0, BEARER.length())) {
      return Optional.of(NO_KEY);
    }
    Optional<Key> key = keys.find(header.substring(BEARER.length()).strip());
    if (key.isEmpty()) return Optional.of(UNKNOWN_KEY);
    return key.filter(held -> !held.role().includes(needed)).map(held -> tooWeak(held, needed));
  }

  @Override
  public void close() {
    if (refresher != null) refresher.close();
  }

  private static Problem tooWeak(Key key, Role needed) {
    return new Problem(
        HttpStatus.FORBIDDEN_403,
        "role_required",
        "This needs a key with the role '%s', but the key named '%s' has '%s'."
            .formatted(needed, key.name(), key.role()));
  }
}
