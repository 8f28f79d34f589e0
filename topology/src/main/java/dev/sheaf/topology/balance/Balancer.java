package dev.sheaf.topology.balance;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.sheaf.engine.Refusal;
import dev.sheaf.engine.limit.Deadline;
import dev.sheaf.topology.admin.OperationAdmin;
import dev.sheaf.topology.cluster.Catalog;
import dev.sheaf.topology.command.PlanCommand;
import dev.sheaf.topology.definition.ClusterPlan;
import dev.sheaf.topology.definition.CollectionEntry;
import dev.sheaf.topology.definition.Job;
import dev.sheaf.topology.definition.Operation;
import dev.sheaf.topology.kafka.Deadlines;
import dev.sheaf.topology.survey.Census;
import dev.sheaf.topology.survey.Surveys;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.Semaphore;
import java.util.function.BooleanSupplier;
import org.apache.kafka.common.KafkaException;
import org.bson.BsonBoolean;
import org.bson.BsonDocument;
import org.bson.BsonString;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Splits and moves chunks, on whichever instance runs the catalog. Each round plans from how things
 * stand, so nothing is lost when another instance takes over. One move copies at a time.
 */
public final class Balancer implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(Balancer.class);

  private static final long BUSY_MILLIS = 200;
  private static final long IDLE_MILLIS = 2_000;

  private static final long MEASURING_MILLIS = 1_000;

  /** For each question of a round, so that many collections make idle rounds rarer. */
  private static final long IDLE_MILLIS_PER_QUESTION = 10;

  /** For each shard and collection. After a restart, chunks are measured a few to a round. */
  private static final long SCAN_MILLIS = 20;

  private static final long URGENT_SCAN_MILLIS = 500;

  /** A shard that is away holds the others' groups up for no longer than this. */
  private static final long CENSUS_MILLIS = 3_000;

  private static final long SPLIT_MILLIS = Duration.ofMinutes(10).toMillis();

  private final Catalog catalog;
  private final Surveys surveys;
  private final OperationAdmin operations;
  private final BooleanSupplier isInCharge;
  private final Thread driver = new Thread(this::drive, "sheaf-balancer");
  private final Semaphore changes = new Semaphore(0);
  private final Throttle throttle;

  /** By group: what its map was like when it could take no more edges. */
  private final Map<String, Saturation> saturated = new HashMap<>();

  private int turn;

  private record Saturation(int chunks, long chunkBytes) {}

  public Balancer(
      Catalog catalog, Surveys surveys, OperationAdmin operations, BooleanSupplier isInCharge) {
    this.catalog = catalog;
    this.surveys = surveys;
    this.operations = operations;
    this.isInCharge = isInCharge;
    BsonString done = new BsonString(Operation.DONE);
    this.throttle = new Throttle(move -> done.equals(operations.get(move).get("state")));
  }

  public void start() {
    catalog.onChange(changes::release);
    driver.start();
  }

  /** With {@code balanced} worked out afresh. It is false while a shard cannot be asked. */
  public BsonDocument describe() {
    Situation situation = Situation.read(catalog, Deadlines.standard());
    boolean balanced =
        !situation.isInFlux()
            && situation.groups().stream()
                .allMatch(
                    group ->
                        survey(situation, group, URGENT_SCAN_MILLIS)
                            .filter(Outlook::isAtRest)
                            .isPresent());
    return situation
        .plan()
        .balancing()
        .describe()
        .append("balanced", BsonBoolean.valueOf(balanced));
  }

  private void drive() {
    try {
      while (true) {
        long pause = isInCharge.getAsBoolean() ? guardedRound() : IDLE_MILLIS;
        Thread.sleep(BUSY_MILLIS);
        if (changes.tryAcquire(pause - BUSY_MILLIS, MILLISECONDS)) changes.drainPermits();
      }
    } catch (InterruptedException closed) {
      LOG.debug("The balancer has stopped");
    }
  }

  private long guardedRound() {
    try {
      return round();
    } catch (Refusal | KafkaException refusal) {
      LOG.debug("The balancer will try again: {}", refusal.toString());
    } catch (RuntimeException | OutOfMemoryError failure) {
      if (!driver.isInterrupted()) LOG.warn("The balancer failed, and will try again", failure);
    }
    return IDLE_MILLIS;
  }

  /** Gives the time until the next. */
  private long round() {
    Situation situation = Situation.read(catalog, Deadlines.standard());
    if (situation.isCopying() || throttle.isResting(situation.operations(), millis())) {
      return BUSY_MILLIS;
    }
    if (situation.isPrimaryDrained() && !situation.isPrimaryMoving()) {
      movePrimary(situation);
      return BUSY_MILLIS;
    }
    boolean balances = situation.plan().balancing().isActiveAt(Instant.now());
    long questions =
        situation.groups().stream().mapToLong(List::size).sum() * situation.plan().shards();
    long pause = Math.max(IDLE_MILLIS, questions * IDLE_MILLIS_PER_QUESTION);
    boolean moved = false;
    for (List<CollectionEntry> group : inTurn(situation)) {
      boolean drains = situation.isDraining(group);
      if (situation.isBusy(group) || !(balances || drains)) continue;
      Outlook outlook =
          survey(situation, group, drains ? URGENT_SCAN_MILLIS : SCAN_MILLIS).orElse(null);
      if (outlook != null && balances && split(outlook)) pause = BUSY_MILLIS;
      if (outlook == null || !outlook.isComplete()) {
        pause = Math.min(pause, drains ? BUSY_MILLIS : MEASURING_MILLIS);
      } else if (!moved) {
        moved = move(situation, outlook, balances);
      }
    }
    return moved ? BUSY_MILLIS : pause;
  }

  /** Drains first; the other groups take turns, so that a growing one cannot starve the rest. */
  private List<List<CollectionEntry>> inTurn(Situation situation) {
    List<List<CollectionEntry>> groups = new ArrayList<>(situation.groups());
    Collections.rotate(groups, turn++);
    groups.sort(Comparator.comparing(group -> !situation.isDraining(group)));
    return groups;
  }

  private Optional<Outlook> survey(
      Situation situation, List<CollectionEntry> group, long scanMillis) {
    long chunkBytes = situation.plan().balancing().chunkBytes();
    try {
      List<Census> censuses =
          group.stream()
              .map(
                  it ->
                      surveys.census(
                          it.layout(), chunkBytes, scanMillis, Deadlines.in(CENSUS_MILLIS)))
              .toList();
      return Optional.of(new Outlook(situation.plan(), group, censuses));
    } catch (Refusal awayOrChanging) {
      return Optional.empty();
    }
  }

  /** One shard's chunks to a round, so that shards which filled together do not scan together. */
  private boolean split(Outlook outlook) {
    List<Outlook.Oversize> due = outlook.oversizes();
    if (due.isEmpty()) return false;
    Outlook.Oversize oversize = due.get(Math.floorMod(turn, due.size()));
    CollectionEntry member = oversize.member();
    long chunkBytes = outlook.plan().balancing().chunkBytes();
    Saturation now = new Saturation(member.layout().chunks().chunks().size(), chunkBytes);
    if (now.equals(saturated.get(member.group()))) return false;
    Deadline deadline = Deadlines.in(SPLIT_MILLIS);
    List<BsonDocument> bounds =
        surveys.splitPoints(
            member.layout(), oversize.shard(), oversize.chunks(), chunkBytes, deadline);
    try {
      var command = new PlanCommand.SplitChunks(member.name(), member.id(), bounds);
      return catalog.decide(command, deadline).answerAs(PlanCommand.Recut.class).chunks()
          > now.chunks();
    } catch (Refusal refusal) {
      if (!Set.of("too_many_chunks", "catalog_full").contains(refusal.code())) throw refusal;
      LOG.warn("Cannot split the chunks of '{}'. {}", member.name(), refusal.detail());
      saturated.put(member.group(), now);
      return false;
    }
  }

  private boolean move(Situation situation, Outlook outlook, boolean balances) {
    Optional<Shift> shift = outlook.nextShift(balances);
    return shift.isPresent()
        && submit(situation, outlook.jobFor(shift.get(), situation.drainOf(shift.get().from())));
  }

  /** To a shard in no zone if there is one, since unsharded data belongs to none. */
  private void movePrimary(Situation situation) {
    ClusterPlan plan = situation.plan();
    int to =
        Collections.min(plan.openShards(), Comparator.comparing(it -> plan.zones().get(it).size()));
    submit(situation, new Job.MovePrimary(to, situation.drainOf(plan.primary())));
  }

  /** Not if the plan has changed during the round: the balancer may have been switched off. */
  private boolean submit(Situation situation, Job job) {
    if (!catalog.plan(Deadlines.standard()).equals(situation.plan())) return false;
    throttle.started(operations.submit(job), millis());
    return true;
  }

  private static long millis() {
    return NANOSECONDS.toMillis(System.nanoTime());
  }

  @Override
  public void close() {
    driver.interrupt();
  }
}
