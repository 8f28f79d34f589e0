package dev.sheaf.api.access;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.sheaf.engine.value.Sha256;
import java.security.GeneralSecurityException;
import java.security.SecureRandom;
import java.util.HexFormat;
import javax.crypto.Mac;
import javax.crypto.spec.SecretKeySpec;

/** Makes secrets, and the digests that stand for them. */
final class Secrets {
  private static final int RANDOM_BYTES = 32;

  static final String OF_PROCESS = random();

  private Secrets() {}

  /** In hex, which no shell, flag or header takes amiss. */
  static String random() {
    byte[] bytes = new byte[RANDOM_BYTES];
    new SecureRandom().nextBytes(bytes);
    return HexFormat.of().formatHex(bytes);
  }

  static String hmac(String secret, String text) {
    return HexFormat.of().formatHex(hmac(secret.getBytes(UTF_8), text));
  }

  static byte[] hmac(byte[] secret, String text) {
    try {
      Mac mac = Mac.getInstance("HmacSHA256");
      mac.init(new SecretKeySpec(secret, mac.getAlgorithm()));
      return mac.doFinal(text.getBytes(UTF_8));
    } catch (GeneralSecurityException impossible) {
      throw new IllegalStateException(impossible);
    }
  }

  static String sha256(String text) {
    return HexFormat.of().formatHex(Sha256.of(text.getBytes(UTF_8)));
  }
}
