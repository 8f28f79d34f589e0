package dev.sheaf.topology.shard;

import static dev.sheaf.topology.shard.Rig.bson;
import static dev.sheaf.topology.shard.Rig.json;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.sheaf.engine.Refusal;
import dev.sheaf.engine.value.DocumentLimit;
import dev.sheaf.topology.kafka.TopicNames;
import dev.sheaf.topology.log.CatalogCommand;
import dev.sheaf.topology.log.Outcome;
import dev.sheaf.topology.log.SourceCommand.Change;
import dev.sheaf.topology.log.SourceCommand.Origin;
import dev.sheaf.topology.log.SourceCommand.Take;
import dev.sheaf.topology.log.WriteCommand.Insert;
import dev.sheaf.topology.log.WriteCommand.Inserted;
import dev.sheaf.topology.log.WriteCommand.Modification;
import dev.sheaf.topology.log.WriteCommand.Modified;
import dev.sheaf.topology.log.WriteCommand.Modify;
import dev.sheaf.topology.log.WriteCommand.Target;
import dev.sheaf.topology.log.WriteCommand.WriteFailure;
import dev.sheaf.topology.metadata.FormatLevel;
import dev.sheaf.topology.metadata.Job;
import dev.sheaf.topology.statemachine.Turn;
import dev.sheaf.topology.store.CollectionMetadata;
import dev.sheaf.topology.store.MachineState;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Heavy work on a machine so slow that every look at the clock ends the turn. What a turn then does
 * is the most that it can overrun by.
 */
class TurnsTest {
  private static final int DOCUMENTS = 100;
  private static final int TAGS = 300;
  private static final int ENTRIES = DOCUMENTS * TAGS;
  private static final String INDEXED = "indexes: [{key: {tags: 1}}]";
  private static final Origin ORIGIN = new Origin(1, "topic-id", 0, null);

  private Rig rig;

  @BeforeEach
  void open(@TempDir Path directory) {
    rig = new Rig(directory);
  }

  @AfterEach
  void close() {
    rig.close();
  }

  private void slowDown() {
    for (int shard = 0; shard < Rig.SHARDS; shard++) {
      rig.host(shard).setNanosPerLook(Turn.WORK_NANOS);
    }
    rig.countEntries();
  }

  private void assertSmallTurnsLeft(int entries) {
    rig.deliverAll();
    assertThat(rig.takeMostEntriesInATurn()).isBetween(1, ENTRIES / 6);
    int stored = Rig.entries(rig.state(0), 'i').size() + Rig.entries(rig.state(1), 'i').size();
    // Besides them, a shard has a mark for each field that has held an array.
    assertThat(stored).isBetween(entries, entries + 2);
  }

  private static List<byte[]> tagged() {
    return IntStream.range(0, DOCUMENTS)
        .mapToObj(
            id ->
                bson(
                    "{_id: %d, at: {$date: 0}, tags: %s}",
                    id, IntStream.range(id, id + TAGS).boxed().toList()))
        .toList();
  }

  private Outcome insert(CollectionMetadata collection, List<byte[]> documents) {
    return rig.call(0, new Insert(Target.of(collection.layout(), 0), documents));
  }

  /** Sends each further step, as a router does. */
  private Modified modifyAll(CollectionMetadata collection, String filter, String update) {
    var all =
        new Modification(
            json(filter),
            update == null ? null : json(update),
            List.of(),
            true,
            null,
            0,
            DocumentLimit.HIGHEST,
            null,
            null,
            null);
    Modified total = Modified.NOTHING;
    byte[] after = null;
    do {
      Modified step =
          rig.call(0, new Modify(Target.of(collection.layout(), 0), all, after, List.of()))
              .answerAs(Modified.class);
      total = total.plus(step);
      after = step.resumeAfter();
    } while (after != null);
    return total;
  }

  @Test
  void anIndexBuild() {
    insert(rig.create("{}"), tagged());
    slowDown();
    rig.call(
        TopicNames.CATALOG,
        new CatalogCommand.Submit("op", new Job.Index("orders", json("{key: {tags: 1}}"))));

    assertSmallTurnsLeft(ENTRIES);
    assertThat(rig.state(0).collection(1).queryable().indexes()).hasSize(2);
  }

  @Test
  void anInsertWhichKeepsItsRefusalsFromTurnToTurn() {
    CollectionMetadata orders = rig.create("{%s}".formatted(INDEXED));
    List<byte[]> documents = new ArrayList<>(tagged());
    documents.add(3, documents.get(0));
    documents.add(documents.get(1));
    slowDown();

    assertThat(insert(orders, documents).answerAs(Inserted.class).failures())
        .extracting(WriteFailure::index)
        .containsExactly(3, DOCUMENTS + 1);
    assertSmallTurnsLeft(ENTRIES);
  }

  @Test
  void nothingPausesWhileAnInstanceOfTheFirstLevelMayTakeOver() {
    CollectionMetadata orders = rig.create("{%s}".formatted(INDEXED));
    rig.host(0).setFormatLevel(FormatLevel.FIRST);
    slowDown();
    insert(orders, tagged()).check();

    assertThat(rig.takeMostEntriesInATurn()).isGreaterThanOrEqualTo(ENTRIES);
    assertThat(rig.state(0).get(MachineState.Applied.KEY)[0]).isEqualTo((byte) FormatLevel.FIRST);
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aSourcesRecords(boolean throughTheirHome) {
    rig.create("{%s, source: {topic: 't'}}".formatted(INDEXED));
    List<byte[]> documents = tagged();
    List<Change> changes =
        IntStream.range(0, DOCUMENTS)
            .mapToObj(at -> new Change(at, documents.get(at), false))
            .toList();
    if (throughTheirHome) rig.call(1, new Take(ORIGIN, 0, 0, DOCUMENTS, List.of(), changes));
    slowDown();
    if (!throughTheirHome) rig.call(0, new Take(ORIGIN, 0, 0, DOCUMENTS, changes, List.of()));

    assertSmallTurnsLeft(ENTRIES);
  }

  @Test
  void anUpdateAndADeleteOfManyWhichAreNeverRefusedAsSlow() {
    CollectionMetadata orders = rig.create("{%s}".formatted(INDEXED));
    insert(orders, tagged());
    slowDown();

    assertThat(modifyAll(orders, "{}", "{$push: {tags: {$each: [], $slice: 100}}}").modified())
        .isEqualTo(DOCUMENTS);
    assertSmallTurnsLeft(ENTRIES / 3);
    assertThat(modifyAll(orders, "{}", null).modified()).isEqualTo(DOCUMENTS);
    assertSmallTurnsLeft(0);
    assertThat(rig.host(0).offloaded()).isPositive();
  }

  @Test
  void aLongListIsSentOnceForManyTurnsAndCountsWhatCameBeforeARefusal() {
    CollectionMetadata orders = rig.create("{}");
    insert(
        orders,
        List.of(bson("{_id: 0, n: 0}"), bson("{_id: 1, n: 0}"), bson("{_id: 2, n: 'two'}")));
    rig.host(0).setNanosPerLook(Turn.WORK_NANOS / 3);
    String ids = "{_id: {$in: %s}}".formatted(IntStream.range(0, 40_000).boxed().toList());
    var all =
        new Modification(
            json(ids),
            json("{$inc: {n: 1}}"),
            List.of(),
            true,
            null,
            0,
            DocumentLimit.HIGHEST,
            null,
            null,
            null);
    Target target = Target.of(orders.layout(), 0);

    Modified first = rig.call(0, new Modify(target, all, null, List.of())).answerAs(Modified.class);
    assertThat(first.modified()).isEqualTo(2);
    assertThatThrownBy(rig.call(0, new Modify(target, all, first.resumeAfter(), List.of()))::check)
        .isInstanceOf(Refusal.class);
    assertThat(rig.documents()).contains("{'_id': 0, 'n': 1}", "{'_id': 1, 'n': 1}");
  }

  @Test
  void aMove() {
    insert(rig.create("{%s}".formatted(INDEXED)), tagged());
    slowDown();
    rig.call(TopicNames.CATALOG, new CatalogCommand.Submit("op", new Job.MovePrimary(1, null)));

    assertSmallTurnsLeft(ENTRIES);
    assertThat(Rig.entries(rig.state(1), 'D')).hasSize(DOCUMENTS);
  }

  @Test
  void aViewsFillWhoseDocumentsAreEachTooSlowForTheShardsThread() {
    insert(rig.create("{}"), tagged());
    slowDown();
    for (int shard = 0; shard < Rig.SHARDS; shard++) {
      rig.host(shard).setNanosPerLook(3 * Turn.WORK_NANOS);
    }
    rig.call(
        TopicNames.CATALOG,
        new CatalogCommand.CreateCollection(
            "copy", json("{%s, view: {of: 'orders'}}", INDEXED), "fill", null));
    while (rig.state(TopicNames.CATALOG).collection(2).entry().isFilling()) {
      assertThat(rig.deliverOne()).isTrue();
    }

    assertSmallTurnsLeft(ENTRIES);
    assertThat(rig.host(0).offloaded()).isEqualTo(DOCUMENTS);
  }

  @Test
  void expiry() {
    insert(
        rig.create(
            "{%s, timePartition: {field: 'at', every: 'day', retain: 'P1D'}}".formatted(INDEXED)),
        tagged());
    slowDown();
    rig.tickAfter(Duration.ofSeconds(10));

    assertSmallTurnsLeft(0);
  }

  @Test
  void aDrop() {
    insert(rig.create("{}"), tagged());
    slowDown();
    rig.call(TopicNames.CATALOG, new CatalogCommand.DropCollection("orders"));
    rig.deliverOne();
    assertThat(rig.documents().size()).isBetween(DOCUMENTS / 2, DOCUMENTS - 1);

    rig.deliverAll();
    assertThat(rig.documents()).isEmpty();
  }

  @Test
  void aWriteThatMayHaveBeenAcknowledgedIsRepeatedWholeOnASlowerMachine() {
    CollectionMetadata orders = rig.create("{}");
    insert(orders, IntStream.range(0, 20).mapToObj(id -> bson("{_id: %d, n: 0}", id)).toList());
    rig.host(0).setNanosPerLook(Turn.WORK_NANOS / 3);
    var all =
        new Modification(
            json("{_id: 3}"),
            json("{$inc: {n: 1}}"),
            List.of(),
            true,
            null,
            0,
            DocumentLimit.HIGHEST,
            null,
            null,
            null);
    Modify step = new Modify(Target.of(orders.layout(), 0), all, null, List.of());
    rig.host(0).setRepeating(true);

    assertThat(rig.call(0, step).answerAs(Modified.class))
        .isEqualTo(new Modified(1, 1, null, null));
  }
}
