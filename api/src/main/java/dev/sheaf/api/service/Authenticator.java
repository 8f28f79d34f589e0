package dev.sheaf.api.service;

import static java.util.Objects.requireNonNull;

import dev.sheaf.api.access.ApiKey;
import dev.sheaf.api.access.CollectionScope;
import dev.sheaf.api.access.KeyFile;
import dev.sheaf.api.access.Role;
import dev.sheaf.api.access.SecuritySettings;
import dev.sheaf.api.access.Tickets;
import dev.sheaf.engine.ErrorCode;
import dev.sheaf.engine.Refusal;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Turns what a client presents, a key or a ticket, into its {@link Identity}. */
public final class Authenticator {
  private final @Nullable Tickets tickets;

  public Authenticator(SecuritySettings security) {
    KeyFile keys = security.keys();
    this.tickets = keys == null ? null : new Tickets(keys, requireNonNull(security.secret()));
  }

  /** {@code secret} is null if the client sent no key. */
  public Identity byKey(@Nullable String secret) {
    if (tickets == null) return Identity.UNCHECKED;
    KeyFile keys = tickets.keys();
    if (secret == null) return identity(Optional::empty, Authenticator::noKey);
    return identity(() -> keys.find(secret), () -> unknownKey(keys));
  }

  public boolean needsKeys() {
    return tickets != null;
  }

  /** The key of this name, if it can log in by SCRAM. */
  public Optional<ApiKey> keyNamed(String name) {
    return Optional.ofNullable(tickets)
        .flatMap(
            known ->
                known.keys().valid().stream()
                    .filter(key -> key.name().equals(name) && key.scram() != null)
                    .findFirst());
  }

  /** For a client that has proved that it has this key. */
  public Identity byProof(ApiKey proved) {
    KeyFile keys = requireNonNull(tickets).keys();
    return identity(
        () -> keys.valid().stream().filter(key -> key.sha256().equals(proved.sha256())).findAny(),
        () -> unknownKey(keys));
  }

  /**
   * For a client that cannot send a key. A ticket counts only within the scope that it was issued
   * for.
   */
  public Identity byTickets(List<String> presented, String scope) {
    Tickets issuer = tickets;
    if (issuer == null) return Identity.UNCHECKED;
    return identity(
        () -> presented.stream().flatMap(ticket -> issuer.keyOf(ticket, scope).stream()).findAny(),
        Authenticator::noKey);
  }

  /** A ticket that stands for the key within the scope. An instance without keys issues none. */
  public Optional<String> ticketFor(String secret, String scope) {
    Tickets issuer = tickets;
    return issuer == null
        ? Optional.empty()
        : issuer.keys().find(secret).map(key -> issuer.issue(key, scope));
  }

  private static Identity identity(Supplier<Optional<ApiKey>> lookUp, Supplier<Refusal> ifNone) {
    return needed -> {
      if (needed == Role.ANYONE) return CollectionScope.ALL;
      ApiKey key = lookUp.get().orElseThrow(ifNone);
      if (!key.role().includes(needed)) {
        throw new Refusal(
            ErrorCode.ROLE_REQUIRED,
            "This needs a key with the role '%s', but the key named '%s' has '%s'."
                .formatted(needed, key.name(), key.role()));
      }
      return key.scope();
    };
  }

  private static Refusal noKey() {
    return new Refusal(ErrorCode.KEY_REQUIRED, "This instance needs a key.");
  }

  private static Refusal unknownKey(KeyFile keys) {
    return new Refusal(
        ErrorCode.UNKNOWN_KEY,
        keys.fault().isEmpty()
            ? "This instance does not know that key. 'sheaf key' adds one to its --keys file."
            : "This instance does not know that key, and its --keys file is malformed or cannot be read."
                + " Its log has the fault.");
  }

  /**
   * Who a client has proved to be. It is checked against the keys anew each time, so that a
   * revocation takes effect at once.
   */
  public interface Identity {
    /** Whom an instance without keys takes everyone for. */
    Identity UNCHECKED = needed -> CollectionScope.ALL;

    /**
     * Refuses unless the client has a key with this role or a higher one. Gives the collections
     * that the key reaches.
     */
    CollectionScope require(Role needed);
  }
}
