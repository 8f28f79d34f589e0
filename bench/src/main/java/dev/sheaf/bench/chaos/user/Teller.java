package dev.sheaf.bench.chaos.user;

import dev.sheaf.bench.Pause;
import dev.sheaf.bench.chaos.link.Link;
import dev.sheaf.bench.chaos.link.LinkCall;
import dev.sheaf.bench.history.HistoryEvent.Reached;
import java.time.Duration;
import java.util.random.RandomGenerator;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.bson.BsonDocument;
import org.bson.BsonValue;

/**
 * Moves money between the accounts of one bank in transactions, and checks that each bank's total
 * never changes.
 */
record Teller(Link link, RandomGenerator random) implements Runnable {
  private static final int BANKS = 8;
  private static final int ACCOUNTS = 5;
  private static final Duration BETWEEN_TRANSFERS = Duration.ofMillis(80);

  /** Every balance starts at zero. */
  void open() {
    String accounts =
        IntStream.range(0, BANKS * ACCOUNTS)
            .mapToObj(
                id -> LinkCall.json("{_id: %s, bank: %s, balance: 0}", id, id / ACCOUNTS).toJson())
            .collect(Collectors.joining(",", "[", "]"));
    link.insist(
        LinkCall.of("POST", LinkCall.pathOf(Dataset.BANKS.collection()) + "/documents", accounts)
            .underNewKey());
  }

  @Override
  public void run() {
    int bank = random.nextInt(BANKS);
    int amount = random.nextInt(1, 100);
    BsonDocument transfer =
        LinkCall.json("{operations: [%s, %s]}", posting(bank, -amount), posting(bank, amount));
    link.insist(LinkCall.of("POST", "/v1/transactions", transfer.toJson()).underNewKey());
    Pause.of(BETWEEN_TRANSFERS);
  }

  private String posting(int bank, int amount) {
    return "{collection: '%s', expectMatched: 1, update: {filter: {bank: %d, _id: %d}, update: {$inc: {balance: %d}}}}"
        .formatted(
            Dataset.BANKS.collection(), bank, bank * ACCOUNTS + random.nextInt(ACCOUNTS), amount);
  }

  void audit() {
    BsonDocument totals =
        link.insist(
            Dataset.BANKS.post(
                "aggregate",
                LinkCall.json(
                    "{pipeline: [{$group: {_id: '$bank', total: {$sum: '$balance'}, accounts: {$sum: 1}}}]}")));
    long off = 0;
    long accounts = 0;
    for (BsonValue bank : totals.getArray("documents")) {
      off += Math.abs(bank.asDocument().getNumber("total").longValue());
      accounts += bank.asDocument().getNumber("accounts").longValue();
    }
    link.history().add(new Reached("the banks' totals", 0, off));
    link.history().add(new Reached("the banks' accounts", (long) BANKS * ACCOUNTS, accounts));
    Pause.of(BETWEEN_TRANSFERS.multipliedBy(3));
  }
}
