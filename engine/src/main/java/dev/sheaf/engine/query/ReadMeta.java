package dev.sheaf.engine.query;

import java.util.List;
import java.util.Locale;
import java.util.Optional;
import org.bson.BsonArray;
import org.bson.BsonBoolean;
import org.bson.BsonDocument;
import org.bson.BsonInt32;
import org.bson.BsonInt64;
import org.bson.BsonString;
import org.bson.BsonValue;

/**
 * What an answer says about itself.
 *
 * @param partial whether documents may be missing, for one of the two reasons that follow
 * @param stale whether a standby answered
 * @param skipped how many of its base's documents a view lacks, if any
 * @param missingShards the shards that did not answer, if the read allowed that
 * @param filling true if a collection that was read is still taking in its topic for the first time
 */
public record ReadMeta(
    Routing routing,
    List<Integer> shards,
    long examined,
    long tookMs,
    boolean partial,
    boolean stale,
    Optional<Long> skipped,
    Optional<List<Integer>> missingShards,
    Optional<Boolean> filling) {
  public enum Routing {
    TARGETED,
    BROADCAST
  }

  /** For a later page of a held result, for which no shard is read. */
  ReadMeta ofLaterPage(long millis) {
    return new ReadMeta(
        routing, shards, 0, millis, partial, stale, skipped, missingShards, filling);
  }

  public ReadMeta whileFilling() {
    return new ReadMeta(
        routing,
        shards,
        examined,
        tookMs,
        partial,
        stale,
        skipped,
        missingShards,
        Optional.of(true));
  }

  /** The form in which it travels between instances with a page of a held result. */
  BsonDocument toBson() {
    BsonDocument bson =
        new BsonDocument("routing", new BsonString(routing.name().toLowerCase(Locale.ROOT)))
            .append("shards", arrayOf(shards))
            .append("examined", new BsonInt64(examined))
            .append("tookMs", new BsonInt64(tookMs))
            .append("partial", BsonBoolean.valueOf(partial))
            .append("stale", BsonBoolean.valueOf(stale));
    skipped.ifPresent(count -> bson.put("skipped", new BsonInt64(count)));
    missingShards.ifPresent(missing -> bson.put("missingShards", arrayOf(missing)));
    return bson;
  }

  static ReadMeta fromBson(BsonDocument bson) {
    return new ReadMeta(
        Routing.valueOf(bson.getString("routing").getValue().toUpperCase(Locale.ROOT)),
        numbersIn(bson.getArray("shards")),
        bson.getInt64("examined").getValue(),
        bson.getInt64("tookMs").getValue(),
        bson.getBoolean("partial").getValue(),
        bson.getBoolean("stale").getValue(),
        Optional.ofNullable(bson.get("skipped")).map(count -> count.asInt64().getValue()),
        Optional.ofNullable(bson.get("missingShards")).map(ReadMeta::numbersIn),
        Optional.empty());
  }

  private static BsonArray arrayOf(List<Integer> numbers) {
    return new BsonArray(numbers.stream().map(BsonInt32::new).toList());
  }

  private static List<Integer> numbersIn(BsonValue array) {
    return array.asArray().stream().map(each -> each.asInt32().getValue()).toList();
  }
}
