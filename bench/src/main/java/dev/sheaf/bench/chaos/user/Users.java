package dev.sheaf.bench.chaos.user;

import dev.sheaf.bench.Pause;
import dev.sheaf.bench.chaos.link.Link;
import dev.sheaf.bench.chaos.link.LinkCall;
import dev.sheaf.bench.client.Topic;
import java.net.URI;
import java.time.Duration;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicLong;

/** All the clients of a run, and the collections that they use. */
public final class Users implements AutoCloseable {
  private static final Executor OWN_THREAD = task -> new Thread(task).start();
  private static final int WRITERS = 2;
  private static final int JOINED = 80;
  private static final EnumSet<Dataset> WRITTEN =
      EnumSet.of(Dataset.ACCOUNTS, Dataset.WALLETS, Dataset.ARCHIVE);
  private static final Duration BETWEEN_PROBES = Duration.ofMillis(100);

  private final Link link;
  private final SplittableRandom random;
  private final Topic parcelTopic;
  private final Topic clickTopic;
  private final Topic passengerTopic;
  private final ParcelFeeder parcels;
  private final PassengerFeeder passengers;
  private final Subscriber subscriber;
  private final AtomicLong nextAccount = new AtomicLong(Pager.UNCHANGING);
  private final AtomicLong nextWallet = new AtomicLong();
  private final List<CompletableFuture<Void>> running = new ArrayList<>();
  private final List<CompletableFuture<Void>> firstRounds = new ArrayList<>();
  private volatile boolean stopping;

  public Users(Link link, String kafka, SplittableRandom random) {
    this.link = link;
    this.random = random;
    parcelTopic = new Topic(kafka, Dataset.PARCELS.collection());
    clickTopic = new Topic(kafka, Dataset.CLICKS.collection());
    parcels = new ParcelFeeder(link, parcelTopic, random.split());
    passengerTopic = new Topic(kafka, Dataset.PASSENGERS.collection());
    passengers = new PassengerFeeder(link, passengerTopic, random.split());
    subscriber = new Subscriber(link, random.split());
  }

  /**
   * Starts the clients that only write and read over HTTP, and returns once each has been through a
   * round.
   */
  public void startWriters(List<URI> instances) {
    // The balancer would race the operator for chunks, and make a refusal right.
    link.insist(LinkCall.of("PUT", "/v1/balancer", LinkCall.json("{enabled: false}").toJson()));
    create(WRITTEN);
    OWN_THREAD.execute(() -> link.haltOnFailure(subscriber));
    subscriber.awaitStart();
    repeat(new Pager(link, Dataset.ACCOUNTS, nextAccount::get, random.split()));
    repeat(new Pager(link, Dataset.ARCHIVE, () -> Pager.UNCHANGING, random.split()));
    for (int i = 0; i < WRITERS; i++) {
      repeat(new AccountWriter(link, Dataset.ACCOUNTS, nextAccount, random.split()));
      repeat(new AccountWriter(link, Dataset.WALLETS, nextWallet, random.split()));
    }
    instances.forEach(instance -> repeat(() -> probe(instance)));
    firstRounds.forEach(CompletableFuture::join);
  }

  /** The same for the sources, transactions and joins, and then starts the operator. */
  public void startOthers() {
    parcelTopic.create();
    clickTopic.create();
    passengerTopic.create(1);
    create(EnumSet.complementOf(WRITTEN));
    Teller teller = new Teller(link, random.split());
    teller.open();
    repeat(teller);
    repeat(teller::audit);
    repeat(this::join);
    repeat(parcels);
    passengers.board();
    repeat(passengers);
    repeat(this::watchMovingKeys);
    repeat(new ClickFeeder(link, clickTopic));
    firstRounds.forEach(CompletableFuture::join);
    // Its rounds are too long to wait for.
    repeat(new ChaosOperator(link, random.split()));
  }

  private void create(Set<Dataset> datasets) {
    datasets.forEach(dataset -> link.insist(dataset.create(), Set.of(), Link.LONG_TIMEOUT));
  }

  private void join() {
    long first = Math.max(0, nextWallet.get() - JOINED);
    new Find(link, Dataset.WALLETS.range(first, first + JOINED)).joinFromArchive();
    Pause.of(BETWEEN_PROBES.multipliedBy(5));
  }

  /** Returns once the shards answer a read. */
  public void awaitService() {
    new Find(link, Dataset.ACCOUNTS.whole()).count();
    // A sync needs every shard and source at once, so it may never finish between faults.
    while (link.isStarved()) Pause.of(Duration.ofMillis(200));
  }

  /** Lets each client end its round, then reads everything once more. */
  public void finish() {
    stop();
    subscriber.catchUp(nextAccount.getAndIncrement());
    for (Dataset dataset :
        List.of(Dataset.ACCOUNTS, Dataset.WALLETS, Dataset.ARCHIVE, Dataset.CLICKS)) {
      new Find(link, dataset.whole()).readAll();
    }
    parcels.read();
  }

  @Override
  public void close() {
    stop();
    parcelTopic.close();
    clickTopic.close();
    passengerTopic.close();
  }

  /**
   * Asks one instance for the accounts that are being written, even while it is paused. On waking,
   * it finds a request that was sent after writes of which it knows nothing.
   */
  private void probe(URI instance) {
    long recent = 2L * WRITERS * AccountWriter.ACCOUNTS_AT_ONCE;
    new Find(link, Dataset.WALLETS.range(nextWallet.get() - recent, nextWallet.get()))
        .tryAt(instance);
    Pause.of(BETWEEN_PROBES);
    new Find(link, Dataset.ACCOUNTS.range(nextAccount.get() - recent, nextAccount.get()))
        .tryAt(instance);
    Pause.of(BETWEEN_PROBES);
  }

  /**
   * Each answer is one page, in which no document may be twice or missing while its key changes.
   */
  private void watchMovingKeys() {
    passengers.count();
    new Find(link, Dataset.PARCELS.whole()).readAll();
    Pause.of(BETWEEN_PROBES);
  }

  private void repeat(Runnable round) {
    Runnable rounds =
        () -> {
          while (!stopping && !link.isHalted()) round.run();
        };
    CompletableFuture<Void> first =
        CompletableFuture.runAsync(() -> link.haltOnFailure(round), OWN_THREAD);
    firstRounds.add(first);
    running.add(first.thenRunAsync(() -> link.haltOnFailure(rounds), OWN_THREAD));
  }

  private void stop() {
    stopping = true;
    running.forEach(CompletableFuture::join);
  }
}
