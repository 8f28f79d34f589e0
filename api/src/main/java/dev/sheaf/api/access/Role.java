package dev.sheaf.api.access;

import java.util.Locale;

/** What a key allows, and what a route asks for. Each role includes those before it. */
public enum Role {
  /** No key at all. Only for what holds nothing of a cluster's data or state. */
  ANYONE,
  READ,
  WRITE,
  ADMIN;

  public boolean includes(Role needed) {
    return compareTo(needed) >= 0;
  }

  /** As people write it. */
  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT);
  }
}
