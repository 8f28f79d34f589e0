package dev.sheaf.api.access;

import dev.sheaf.engine.ErrorCode;
import dev.sheaf.engine.Refusal;
import java.util.List;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * An entry of the keys file. It has the key's digest, never the key. Without {@code scram}, it
 * cannot log in over MongoDB's protocol.
 */
public record ApiKey(
    String name, Role role, String sha256, CollectionScope scope, @Nullable ScramVerifier scram) {

  private static final Pattern DIGEST = Pattern.compile("[0-9a-f]{64}");
  private static final Pattern NAME = Pattern.compile("\\P{Cc}{1,128}");

  // No message quotes a value, which might be a key pasted in the wrong place.
  public ApiKey {
    if (name.isBlank() || !NAME.matcher(name).matches()) {
      throw bad("A key's name must be one line of 1 to 128 characters.");
    }
    if (!DIGEST.matcher(sha256).matches()) {
      throw bad("'sha256' must be the 64 hex digits of the key's SHA-256 digest, not the key.");
    }
  }

  /** One of the roles that a key can have. */
  public static Role roleNamed(String name) {
    return List.of(Role.READ, Role.WRITE, Role.ADMIN).stream()
        .filter(role -> role.toString().equalsIgnoreCase(name))
        .findFirst()
        .orElseThrow(() -> bad("A key's role must be read, write or admin."));
  }

  static Refusal bad(String detail) {
    return new Refusal(ErrorCode.BAD_KEYS, detail);
  }
}
