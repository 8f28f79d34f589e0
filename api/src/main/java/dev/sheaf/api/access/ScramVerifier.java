package dev.sheaf.api.access;

import dev.sheaf.engine.value.Sha256;
import java.security.GeneralSecurityException;
import java.security.MessageDigest;
import java.util.Base64;
import java.util.HexFormat;
import java.util.Optional;
import javax.crypto.SecretKeyFactory;
import javax.crypto.spec.PBEKeySpec;

/**
 * What a server keeps of a password for SCRAM-SHA-256 (RFC 7677). {@code text} is the salt, the
 * stored key and the server's key in hex, with colons between them.
 */
public record ScramVerifier(String text) {
  /** The least that drivers accept. A key is random, so more would add nothing. */
  public static final int ITERATIONS = 4096;

  private static final int KEY_BYTES = 32;
  private static final HexFormat HEX = HexFormat.of();

  public ScramVerifier {
    if (!text.matches("[0-9a-f]{64}(:[0-9a-f]{64}){2}")) {
      throw ApiKey.bad("'scram' must be as 'sheaf key' wrote it.");
    }
  }

  static ScramVerifier of(String secret) {
    String salt = Secrets.random();
    try {
      byte[] salted =
          SecretKeyFactory.getInstance("PBKDF2WithHmacSHA256")
              .generateSecret(
                  new PBEKeySpec(
                      secret.toCharArray(), HEX.parseHex(salt), ITERATIONS, KEY_BYTES * Byte.SIZE))
              .getEncoded();
      return new ScramVerifier(
          String.join(
              ":",
              salt,
              HEX.formatHex(Sha256.of(Secrets.hmac(salted, "Client Key"))),
              HEX.formatHex(Secrets.hmac(salted, "Server Key"))));
    } catch (GeneralSecurityException impossible) {
      throw new IllegalStateException(impossible);
    }
  }

  /** One that no password fits, so that a client cannot tell that a name is unknown. */
  public static ScramVerifier decoy(String name) {
    return new ScramVerifier(
        String.join(
            ":", Secrets.hmac(Secrets.OF_PROCESS, name), Secrets.random(), Secrets.random()));
  }

  public String salt() {
    return Base64.getEncoder().encodeToString(part(0));
  }

  /** The server's signature of the exchange, if the client's proof of it is right. */
  public Optional<String> answer(String exchange, byte[] proof) {
    if (proof.length != KEY_BYTES) return Optional.empty();
    byte[] clientKey = Secrets.hmac(part(1), exchange);
    for (int at = 0; at < KEY_BYTES; at++) clientKey[at] ^= proof[at];
    if (!MessageDigest.isEqual(Sha256.of(clientKey), part(1))) return Optional.empty();
    return Optional.of(Base64.getEncoder().encodeToString(Secrets.hmac(part(2), exchange)));
  }

  private byte[] part(int index) {
    return HEX.parseHex(text.split(":", -1)[index]);
  }
}
