package dev.sheaf.bench.differential;

import dev.sheaf.bench.client.Database;
import dev.sheaf.bench.client.SheafClient;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import org.bson.BsonDocument;

/** Runs rounds of random cases, and prints each difference as a case as small as it can make it. */
public final class Differential implements AutoCloseable {
  private static final int CASES_PER_ROUND = 100;

  private final Grammar grammar = Grammar.load();
  private final Twins twins;
  private final int maxDifferences;
  private int agreed;
  private int refusedByBoth;
  private int differences;

  public Differential(SheafClient sheaf, Database mongoDb, int maxDifferences) {
    this.twins = new Twins(sheaf, mongoDb);
    this.maxDifferences = maxDifferences;
  }

  /** Each round has the next seed, so any one can be run alone. Returns whether all agreed. */
  public boolean run(long firstSeed, int rounds) {
    for (int i = 0; i < rounds && differences < maxDifferences; i++) runRound(firstSeed + i);
    System.out.printf(
        Locale.ROOT,
        "%,d cases agreed (%,d of them refused by both), and %,d differed.%n",
        agreed,
        refusedByBoth,
        differences);
    return differences == 0;
  }

  @Override
  public void close() {
    twins.close();
  }

  /** The writes of a round build on each other, so that reads meet indexes that have changed. */
  private void runRound(long seed) {
    Round round = new Round(grammar, seed);
    List<BsonDocument> documents = round.firstDocuments();
    for (int number = 0; number < CASES_PER_ROUND && differences < maxDifferences; number++) {
      Case next = round.next(documents);
      int refusalsBefore = twins.sharedRefusals();
      Optional<Difference> difference = twins.run(next);
      documents = twins.documents();
      if (difference.isPresent()) {
        differences++;
        System.out.printf("Seed %d, case %d: %s%n%n", seed, number, shrink(next, difference.get()));
      } else {
        agreed++;
        if (twins.sharedRefusals() > refusalsBefore) refusedByBoth++;
      }
    }
  }

  private String shrink(Case failing, Difference difference) {
    Case smallest =
        Shrinker.shrink(
            failing,
            grammar,
            candidate ->
                twins
                    .run(candidate)
                    .filter(now -> now.symptom() == difference.symptom())
                    .isPresent());
    return twins
        .run(smallest)
        .map(now -> describe(smallest, now))
        .orElseGet(() -> describe(failing, difference) + "\n  It agrees on a fresh collection.");
  }

  private static String describe(Case failing, Difference difference) {
    return "%s\n%s\n  %s".formatted(difference.symptom(), failing.describe(), difference.detail());
  }
}
