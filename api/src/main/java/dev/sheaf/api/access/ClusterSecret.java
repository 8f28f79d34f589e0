package dev.sheaf.api.access;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.security.MessageDigest;
import org.jspecify.annotations.Nullable;

/** What instances prove themselves to each other with. Only a digest of it is kept and sent. */
public final class ClusterSecret {
  private final String authorization;

  private ClusterSecret(String authorization) {
    this.authorization = authorization;
  }

  /** Blanks at its ends do not count, since a secret kept in a file often ends in a line break. */
  public static ClusterSecret of(String secret) {
    return new ClusterSecret("Sheaf-Instance " + Secrets.sha256("instance " + secret.strip()));
  }

  /** The {@code Authorization} header of a call to another instance. */
  public String authorization() {
    return authorization;
  }

  public boolean isProvedBy(@Nullable String header) {
    return header != null
        && MessageDigest.isEqual(header.getBytes(UTF_8), authorization.getBytes(UTF_8));
  }
}
