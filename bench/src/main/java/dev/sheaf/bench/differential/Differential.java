package dev.sheaf.bench.differential;

import com.mongodb.client.MongoClient;
import com.mongodb.client.MongoClients;
import dev.sheaf.bench.client.MongoDbClient;
import dev.sheaf.bench.client.SheafClient;
import dev.sheaf.bench.differential.ComparedRequest.Yield;
import java.util.Collection;
import java.util.EnumMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.function.ToIntFunction;
import org.bson.BsonDocument;

/** Runs rounds of random cases, and prints each difference as a case as small as it can make it. */
public final class Differential implements AutoCloseable {
  private static final int CASES_PER_ROUND = 100;

  /** A sync takes far longer than a write. This divides a round, so its end is checked. */
  private static final int CASES_PER_VIEW_CHECK = 20;

  private static final String ROW = "%-14s %8s %8s %8s %8s%n";

  private static final class Score {
    int agreed;
    int empty;
    int refused;
    int differed;
  }

  private final MongoClient mongoDb;
  private final Twins twins;
  private final int maxDifferences;
  private final Map<Theme, Score> scores = new EnumMap<>(Theme.class);

  /**
   * @param mongod one that runs on this machine
   */
  public Differential(SheafClient sheaf, MongoDbClient mongod, int maxDifferences) {
    this(new SheafTwin(sheaf), connect(mongod), maxDifferences);
  }

  Differential(Twin sheaf, MongoClient mongoDb, int maxDifferences) {
    this.mongoDb = mongoDb;
    this.twins = new Twins(sheaf, new MongoTwin(mongoDb.getDatabase("differential")));
    this.maxDifferences = maxDifferences;
  }

  /** Each round has the next seed, so any one can be run alone. Returns whether all agreed. */
  public boolean run(List<Theme> themes, long firstSeed, int rounds) {
    for (long seed = firstSeed; seed < firstSeed + rounds && !hasEnough(); seed++) {
      runRound(Theme.draw(themes, seed), seed);
    }
    printSummary();
    return total(scores.values(), score -> score.differed) == 0;
  }

  @Override
  public void close() {
    try (mongoDb) {
      twins.close();
    }
  }

  /** The benchmark's client has no way to send any command at all, so the test has its own. */
  static MongoClient connect(MongoDbClient mongod) {
    BsonDocument flags = mongod.administer(BsonDocument.parse("{getCmdLineOpts: 1}"));
    int port = flags.getDocument("parsed").getDocument("net").getNumber("port").intValue();
    return MongoClients.create("mongodb://127.0.0.1:" + port + "/?directConnection=true");
  }

  private boolean hasEnough() {
    return total(scores.values(), score -> score.differed) >= maxDifferences;
  }

  /** The writes of a round build on each other, so that reads meet indexes that have changed. */
  private void runRound(Theme theme, long seed) {
    Round round = new Round(theme, seed);
    Score score = scores.computeIfAbsent(theme, unused -> new Score());
    Map<String, List<BsonDocument>> documents = round.firstDocuments();
    for (int number = 0; number < CASES_PER_ROUND && !hasEnough(); number++) {
      Case next = round.next(documents);
      Optional<Difference> difference = twins.run(next, (number + 1) % CASES_PER_VIEW_CHECK == 0);
      boolean cannotGoOn = twins.lastFailedToLoad();
      documents = twins.documents();
      if (difference.isPresent()) {
        score.differed++;
        String smallest = shrink(next, difference.get(), round.grammar);
        System.out.printf("Seed %d (%s), case %d: %s%n%n", seed, theme, number, smallest);
        if (cannotGoOn) return;
      } else {
        score.agreed++;
        if (twins.lastYield() == Yield.EMPTY) score.empty++;
        if (twins.lastYield() == Yield.REFUSED) score.refused++;
      }
    }
  }

  private void printSummary() {
    System.out.printf(ROW, "Theme", "Agreed", "Empty", "Refused", "Differed");
    scores.forEach(
        (theme, score) ->
            System.out.printf(
                ROW, theme, score.agreed, score.empty, score.refused, score.differed));
    List<Score> features =
        Theme.features().stream().map(theme -> scores.getOrDefault(theme, new Score())).toList();
    System.out.printf(
        Locale.ROOT,
        "%,d cases agreed (%,d of them refused by both), and %,d differed."
            + " %,d were of themes other than core.%n",
        total(scores.values(), score -> score.agreed),
        total(scores.values(), score -> score.refused),
        total(scores.values(), score -> score.differed),
        total(features, score -> score.agreed + score.differed));
  }

  private static int total(Collection<Score> scores, ToIntFunction<Score> count) {
    return scores.stream().mapToInt(count).sum();
  }

  private String shrink(Case failing, Difference difference, Grammar grammar) {
    boolean withViews = difference.symptom() == Difference.Symptom.VIEW;
    Case smallest =
        Shrinker.shrink(
            failing,
            grammar,
            candidate ->
                twins
                    .run(candidate, withViews)
                    .filter(now -> now.symptom() == difference.symptom())
                    .isPresent());
    return twins
        .run(smallest, withViews)
        .map(now -> describe(smallest, now))
        .orElseGet(() -> describe(failing, difference) + "\n  It agrees on a fresh collection.");
  }

  private static String describe(Case failing, Difference difference) {
    return "%s\n%s\n  %s".formatted(difference.symptom(), failing.describe(), difference.detail());
  }
}
