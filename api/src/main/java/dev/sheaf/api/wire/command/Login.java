package dev.sheaf.api.wire.command;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.sheaf.api.access.ApiKey;
import dev.sheaf.api.access.ScramVerifier;
import dev.sheaf.api.service.Authenticator;
import java.security.SecureRandom;
import java.util.Base64;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.bson.BsonBinary;
import org.bson.BsonBoolean;
import org.bson.BsonDocument;
import org.bson.BsonInt32;
import org.bson.BsonString;
import org.jspecify.annotations.Nullable;

/**
 * Who a connection's client is, and its SCRAM-SHA-256 conversation. The user is a key's name, and
 * the password is the key.
 */
public final class Login {
  static final String MECHANISM = "SCRAM-SHA-256";

  private static final Pattern FIRST = Pattern.compile("[ny],,(n=([^,]*),r=([^,]+)(?:,.*)?)");
  private static final Pattern LAST = Pattern.compile("(c=[^,]*,r=([^,]+)),p=([A-Za-z0-9+/]{43}=)");
  private static final int NONCE_BYTES = 24;

  /** {@code key} is null if the name is unknown. */
  private record Challenge(
      @Nullable ApiKey key, ScramVerifier verifier, String nonce, String exchange) {}

  private final Authenticator authenticator;
  private volatile @Nullable ApiKey proved;

  private @Nullable Challenge challenge;

  public Login(Authenticator authenticator) {
    this.authenticator = authenticator;
  }

  public boolean isDone() {
    return proved != null || !authenticator.needsKeys();
  }

  Authenticator.Identity identity() {
    ApiKey key = proved;
    return key == null ? authenticator.byKey(null) : authenticator.byProof(key);
  }

  Optional<ApiKey> key() {
    return Optional.ofNullable(proved);
  }

  /** Tells one key's cursors and sessions from another's. */
  String owner() {
    return key().map(ApiKey::sha256).orElse("");
  }

  BsonDocument start(CommandCall call) {
    if (!new BsonString(MECHANISM).equals(call.body().get("mechanism"))) {
      throw new CommandError(
          MongoCode.MECHANISM_UNAVAILABLE, "Sheaf has only the mechanism " + MECHANISM + ".");
    }
    if (!authenticator.needsKeys()) {
      throw new CommandError(
          MongoCode.AUTHENTICATION_FAILED, "This instance has no keys. Connect without a user.");
    }
    Matcher first = FIRST.matcher(payloadOf(call));
    if (!first.matches()) throw failed();
    String name = first.group(2).replace("=2C", ",").replace("=3D", "=");
    Optional<ApiKey> key = authenticator.keyNamed(name);
    ScramVerifier verifier = key.map(ApiKey::scram).orElseGet(() -> ScramVerifier.decoy(name));
    byte[] random = new byte[NONCE_BYTES];
    new SecureRandom().nextBytes(random);
    String nonce = first.group(3) + Base64.getEncoder().encodeToString(random);
    String answer = "r=%s,s=%s,i=%d".formatted(nonce, verifier.salt(), ScramVerifier.ITERATIONS);
    challenge =
        new Challenge(key.orElse(null), verifier, nonce, first.group(1) + "," + answer + ",");
    return reply(answer, false);
  }

  BsonDocument goOn(CommandCall call) {
    Challenge asked = challenge;
    challenge = null;
    // Older clients end with an empty message.
    if (asked == null && proved != null && payloadOf(call).isEmpty()) return reply("", true);
    Matcher last = LAST.matcher(payloadOf(call));
    if (asked == null || !last.matches() || !last.group(2).equals(asked.nonce())) throw failed();
    String signature =
        asked
            .verifier()
            .answer(asked.exchange() + last.group(1), Base64.getDecoder().decode(last.group(3)))
            .orElseThrow(Login::failed);
    proved = asked.key();
    return reply("v=" + signature, true);
  }

  BsonDocument logOut() {
    proved = null;
    return new BsonDocument();
  }

  private static String payloadOf(CommandCall call) {
    if (call.body().get("payload") instanceof BsonBinary payload) {
      return new String(payload.getData(), UTF_8);
    }
    throw failed();
  }

  private static BsonDocument reply(String payload, boolean done) {
    return new BsonDocument("conversationId", new BsonInt32(1))
        .append("done", BsonBoolean.valueOf(done))
        .append("payload", new BsonBinary(payload.getBytes(UTF_8)));
  }

  private static CommandError failed() {
    return new CommandError(
        MongoCode.AUTHENTICATION_FAILED,
        "Authentication failed. The user is a key's name, and the password is the key, which must have been made by this release.");
  }
}
