package dev.sheaf.bench.chaos.user;

import dev.sheaf.bench.Pause;
import dev.sheaf.bench.chaos.link.Link;
import dev.sheaf.bench.chaos.link.LinkCall;
import dev.sheaf.bench.history.HistoryEvent.RowSeen;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import java.util.random.RandomGenerator;
import java.util.stream.Stream;
import org.bson.BsonDocument;
import org.bson.BsonValue;

/**
 * Takes a few new accounts through their lives: inserts them, appends to their logs, and deletes
 * one. An append that is lost, doubled or out of order stays visible in the log for good.
 */
final class AccountWriter implements Runnable {
  static final int ACCOUNTS_AT_ONCE = 4;
  private static final int APPENDS = 12;
  private static final Duration BETWEEN_WRITES = Duration.ofMillis(40);

  private final Link link;
  private final Dataset dataset;
  private final Writes writes;
  private final AtomicLong nextAccount;
  private final RandomGenerator random;

  AccountWriter(Link link, Dataset dataset, AtomicLong nextAccount, RandomGenerator random) {
    this.dataset = dataset;
    this.link = link;
    this.nextAccount = nextAccount;
    this.random = random;
    writes = new Writes(link, dataset);
  }

  @Override
  public void run() {
    long first = nextAccount.getAndAdd(ACCOUNTS_AT_ONCE);
    List<RowSeen> accounts = new ArrayList<>(Writes.newRows(first, first + ACCOUNTS_AT_ONCE));
    writes.insert(accounts, times());
    for (long serial = 1; serial <= APPENDS; serial++) {
      Pause.of(BETWEEN_WRITES);
      int one = random.nextInt(ACCOUNTS_AT_ONCE);
      BsonValue token =
          append(random.nextInt(4) == 0 ? accounts : accounts.subList(one, one + 1), serial);
      readBack(first + one, token);
    }
    long closed = first + random.nextInt(ACCOUNTS_AT_ONCE);
    LinkCall delete = dataset.post("delete", new BsonDocument("filter", filterOf(closed)));
    readBack(
        closed, writes.send(delete, "deleted", List.of(new RowSeen(closed, List.of())), times()));
  }

  private BsonValue append(List<RowSeen> accounts, long serial) {
    accounts.replaceAll(
        row ->
            new RowSeen(
                row.number(), Stream.concat(row.log().stream(), Stream.of(serial)).toList()));
    boolean multi = accounts.size() > 1;
    BsonDocument filter =
        multi
            ? LinkCall.json("{n: {$in: %s}}", accounts.stream().map(RowSeen::number).toList())
            : filterOf(accounts.get(0).number());
    BsonDocument request =
        LinkCall.json("{update: {$push: {log: %s}}, multi: %s}", serial, multi)
            .append("filter", filter);
    return writes.send(dataset.post("update", request), "matched", accounts, times());
  }

  private void readBack(long account, BsonValue token) {
    Find find = new Find(link, dataset.range(account, account + 1)).narrowed(keyOf(account));
    (random.nextBoolean() ? find.fromAnyCopy(token) : find).readAll();
  }

  /** Some writes lack the shard key, and so have to look for their document first. */
  private BsonDocument filterOf(long account) {
    return random.nextInt(3) == 0 ? LinkCall.json("{n: %s}", account) : keyOf(account);
  }

  private static BsonDocument keyOf(long account) {
    return LinkCall.json("{_id: %s, user: %s}", account, Writes.userOf(account));
  }

  /** Some writes are repeated even after an answer, as if it had been lost on its way. */
  private int times() {
    return random.nextInt(5) == 0 ? 2 : 1;
  }
}
