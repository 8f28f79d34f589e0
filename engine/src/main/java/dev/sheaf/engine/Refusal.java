package dev.sheaf.engine;

import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import org.bson.BsonArray;
import org.bson.BsonDocument;
import org.bson.BsonInt32;
import org.bson.BsonString;
import org.bson.BsonValue;

/**
 * A request or record that Sheaf will not serve, with a stable code and a detail that names the
 * cause and the cure. It fails only that request; any other exception is a bug.
 */
public final class Refusal extends RuntimeException {
  private static final long serialVersionUID = 1L;

  /** What sort of refusal it is. Each front door has its own way to say that, such as a status. */
  public enum Kind {
    BAD_REQUEST("BAD_REQUEST"),
    UNAUTHENTICATED("UNAUTHENTICATED"),
    FORBIDDEN("FORBIDDEN"),
    NOT_FOUND("NOT_FOUND"),
    CONFLICT("CONFLICT"),
    GONE("GONE"),
    TOO_LARGE("TOO_LARGE"),
    BUSY("BUSY"),
    UNAVAILABLE("UNAVAILABLE"),
    DEADLINE("DEADLINE");

    /** How it is stored, whatever the constant is called. */
    private final String tag;

    Kind(String tag) {
      this.tag = tag;
    }

    private static Kind tagged(String tag) {
      return Arrays.stream(values())
          .filter(kind -> kind.tag.equals(tag))
          .findAny()
          .orElseThrow(() -> new IllegalArgumentException("Unknown kind of refusal: " + tag));
    }
  }

  /** The members that say where a query is wrong, and how. */
  public static final String OPERATOR = "operator";

  public static final String ARGUMENT = "argument";
  public static final String FLAW = "flaw";

  /** A detail quotes the request, and is stored with a write's outcome. */
  private static final int MAX_DETAIL_CHARS = 1_000;

  private final Kind kind;
  private final String code;
  private final BsonDocument members;

  public Refusal(ErrorCode code, String detail) {
    this(code.kind(), code.toString(), detail, new BsonDocument());
  }

  private Refusal(Kind kind, String code, String detail, BsonDocument members) {
    super(shortened(detail), null, false, false);
    this.kind = kind;
    this.code = code;
    this.members = members;
  }

  /** Keeps both ends, which have the cause and the cure. */
  public static String shortened(String text) {
    if (text.codePointCount(0, text.length()) <= MAX_DETAIL_CHARS) return text;
    int kept = (MAX_DETAIL_CHARS - 3) / 2;
    return text.substring(0, text.offsetByCodePoints(0, kept))
        + "..."
        + text.substring(text.offsetByCodePoints(text.length(), -kept));
  }

  /** One that another process made. Its code is kept even if this release does not have it. */
  public static Refusal received(Kind kind, String code, String detail, BsonDocument members) {
    return new Refusal(kind, code, detail, new BsonDocument()).with(members);
  }

  /** The shards that no instance could answer for in time. */
  public static Refusal unavailable(Collection<Integer> shards) {
    List<Integer> sorted = shards.stream().sorted().toList();
    String detail = "No instance is serving shards %s at the moment. Try again shortly.";
    return new Refusal(ErrorCode.SHARD_UNAVAILABLE, detail.formatted(sorted))
        .with("shards", new BsonArray(sorted.stream().map(BsonInt32::new).toList()));
  }

  /** For a feature that an instance of an older release would get wrong. */
  public static Refusal needsUpgrade(String feature) {
    return new Refusal(
        ErrorCode.UPGRADE_REQUIRED,
        "%s needs every instance to run this release. Upgrade the others first; GET /v1/cluster shows their versions."
            .formatted(feature));
  }

  /** A copy with one more fact for the client, such as the shards that are down. */
  public Refusal with(String name, BsonValue value) {
    return new Refusal(kind, code, detail(), members().append(name, value));
  }

  /** A copy with these members too. */
  public Refusal with(BsonDocument more) {
    BsonDocument all = members();
    all.putAll(more);
    return new Refusal(kind, code, detail(), all);
  }

  /** A copy that explains itself in other words. */
  public Refusal withDetail(String detail) {
    return new Refusal(kind, code, detail, members);
  }

  /** A copy of another kind, for a fault that means something else where it is met. */
  public Refusal as(Kind other) {
    return new Refusal(other, code, detail(), members);
  }

  /** A copy that says what is wrong with the query. */
  public Refusal because(Flaw flaw) {
    return with(FLAW, new BsonString(flaw.toString()));
  }

  /** A copy that names the argument at fault, unless the fault lies deeper. */
  public Refusal at(String argument) {
    return members.containsKey(OPERATOR) ? this : located(ARGUMENT, argument);
  }

  /** A copy that names the operator or the stage at fault, unless the fault lies deeper. */
  public Refusal within(String operator) {
    return located(OPERATOR, operator);
  }

  private Refusal located(String member, String name) {
    return kind != Kind.BAD_REQUEST || members.containsKey(member)
        ? this
        : with(member, new BsonString(shortened(name)));
  }

  public Kind kind() {
    return kind;
  }

  public ErrorCode code() {
    return ErrorCode.named(code);
  }

  /** The code as clients see it. */
  public String codeName() {
    return code;
  }

  public String detail() {
    return String.valueOf(getMessage());
  }

  /** What the client is told besides the code and the detail. Its values are shared. */
  public BsonDocument members() {
    BsonDocument copy = new BsonDocument();
    copy.putAll(members);
    return copy;
  }

  public BsonDocument toBson() {
    return new BsonDocument("kind", new BsonString(kind.tag))
        .append("code", new BsonString(code))
        .append("detail", new BsonString(detail()))
        .append("members", members);
  }

  public static Refusal fromBson(BsonDocument bson) {
    return received(
        Kind.tagged(bson.getString("kind").getValue()),
        bson.getString("code").getValue(),
        bson.getString("detail").getValue(),
        bson.getDocument("members"));
  }
}
