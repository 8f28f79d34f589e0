package dev.sheaf.bench.workload;

import static dev.sheaf.bench.workload.Draws.oneOf;

import java.util.List;
import java.util.StringJoiner;
import java.util.random.RandomGenerator;
import java.util.stream.Stream;
import org.bson.BsonDocument;
import org.bson.BsonInt32;
import org.bson.BsonString;

/**
 * Short texts to search, of English nouns and their compounds. A word's frequency follows Zipf's
 * law. Plurals give a stemmer work, and the words between the nouns are stop words.
 */
public record Articles(int count, long seed) {
  static final String COLLECTION = "articles";

  private static final long ARTICLE = -300;
  private static final int MAX_COUNT = 300_000;
  private static final int MIN_NOUNS = 6;
  private static final int MAX_NOUNS = 18;

  /** A word between these ranks is in 0.25% to 2.5% of the texts. */
  private static final int COMMONEST_SEARCHED = 50;

  private static final int RAREST_SEARCHED = 500;

  private static final List<String> STOP_WORDS =
      List.of("the a of and in to with for on by".split(" "));
  private static final List<String> NOUNS =
      List.of(
          ("water house road light stone field river market garden window table paper horse bridge"
                  + " school letter winter summer island forest engine harbour mountain village"
                  + " station kitchen doctor teacher farmer sailor castle tower valley meadow cloud"
                  + " storm wind rain snow fire sand rock tree flower seed apple lemon bread cake"
                  + " milk salt sugar pepper basket bottle candle mirror pillow blanket carpet"
                  + " ladder hammer needle thread button pocket jacket boot ring clock bell drum"
                  + " song book map boat wagon wheel gate wall roof floor door yard barn mill pond"
                  + " lake hill cave moon star bird lion tiger rabbit spider whale eagle crown")
              .split(" "));

  /** From the commonest word to the rarest. */
  private static final List<String> VOCABULARY =
      Stream.concat(
              NOUNS.stream(),
              NOUNS.stream()
                  .flatMap(
                      last ->
                          NOUNS.stream()
                              .filter(first -> !first.equals(last))
                              .map(first -> first + last)))
          .toList();

  private static final Weighted<String> WORDS = Weighted.zipf(VOCABULARY);

  /** As many as there are orders, up to a bound, so that a small run is quick. */
  public static Articles beside(Orders orders) {
    return new Articles(Math.min(orders.count(), MAX_COUNT), orders.seed());
  }

  public Corpus corpus() {
    BsonDocument definition =
        BsonDocument.parse("{shardKey: {_id: 'hashed'}, indexes: [{key: {body: 'text'}}]}");
    return Corpus.numbered(COLLECTION, definition, count, this::get);
  }

  /** One word or, as often, two. A text needs only one of them to match. */
  static String search(RandomGenerator random) {
    List<String> searched = VOCABULARY.subList(COMMONEST_SEARCHED - 1, RAREST_SEARCHED);
    String word = oneOf(searched, random);
    return random.nextBoolean() ? word : word + " " + oneOf(searched, random);
  }

  private BsonDocument get(int id) {
    RandomGenerator random = Draws.of(seed, ARTICLE, id);
    StringJoiner body = new StringJoiner(" ", "The ", ".");
    for (int left = random.nextInt(MIN_NOUNS, MAX_NOUNS + 1); left > 0; left--) {
      body.add(WORDS.draw(random) + (random.nextInt(5) == 0 ? "s" : ""));
      if (left > 1 && random.nextBoolean()) body.add(oneOf(STOP_WORDS, random));
    }
    return new BsonDocument("_id", new BsonInt32(id))
        .append("body", new BsonString(body.toString()));
  }
}
