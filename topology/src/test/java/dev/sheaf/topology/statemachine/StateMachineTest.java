package dev.sheaf.topology.statemachine;

import static dev.sheaf.topology.shard.Rig.bson;
import static dev.sheaf.topology.shard.Rig.json;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.sheaf.engine.ErrorCode;
import dev.sheaf.engine.Refusal;
import dev.sheaf.engine.value.ByteKey;
import dev.sheaf.engine.value.DocumentLimit;
import dev.sheaf.topology.catalog.OperationQueue;
import dev.sheaf.topology.kafka.TopicNames;
import dev.sheaf.topology.log.CatalogCommand;
import dev.sheaf.topology.log.CatalogCommand.CancelOperation;
import dev.sheaf.topology.log.CatalogCommand.DropCollection;
import dev.sheaf.topology.log.CatalogCommand.DropIndex;
import dev.sheaf.topology.log.Command;
import dev.sheaf.topology.log.Outcome;
import dev.sheaf.topology.log.RequestId;
import dev.sheaf.topology.log.SequencerCommand;
import dev.sheaf.topology.log.SourceCommand;
import dev.sheaf.topology.log.SourceCommand.Change;
import dev.sheaf.topology.log.SourceCommand.Origin;
import dev.sheaf.topology.log.SourceCommand.Take;
import dev.sheaf.topology.log.WriteCommand;
import dev.sheaf.topology.log.WriteCommand.Insert;
import dev.sheaf.topology.log.WriteCommand.Modification;
import dev.sheaf.topology.log.WriteCommand.Modify;
import dev.sheaf.topology.log.WriteCommand.Target;
import dev.sheaf.topology.metadata.Job;
import dev.sheaf.topology.metadata.Operation;
import dev.sheaf.topology.metadata.PurgePolicy;
import dev.sheaf.topology.metadata.RecordCodec;
import dev.sheaf.topology.metadata.UnreadableFormat;
import dev.sheaf.topology.shard.Rig;
import dev.sheaf.topology.store.CollectionMetadata;
import dev.sheaf.topology.store.KeyPrefix;
import dev.sheaf.topology.store.LocalCopy;
import dev.sheaf.topology.store.MachineState;
import dev.sheaf.topology.store.rocks.WriteOverlay;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import org.bson.BsonDocument;
import org.bson.BsonInt32;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class StateMachineTest {
  private static final Origin ORIGIN = new Origin(1, "topic-id", 0, null);
  private static final PurgePolicy USUAL = PurgePolicy.DEFAULT;

  private Rig rig;

  @BeforeEach
  void open(@TempDir Path directory) {
    rig = new Rig(directory);
  }

  @AfterEach
  void close() {
    rig.close();
  }

  private static Take take(long previous, long... offsets) {
    List<Change> changes =
        Arrays.stream(offsets)
            .mapToObj(at -> new Change(at, bson("{_id: 1, at: %d}", at), false))
            .toList();
    return new Take(ORIGIN, 0, previous, offsets[offsets.length - 1] + 1, changes, List.of());
  }

  private static Modify modify(CollectionMetadata collection, String filter, String update) {
    BsonDocument change = update == null ? null : json(update);
    Modification one =
        new Modification(
            json(filter),
            change,
            List.of(),
            false,
            null,
            0,
            DocumentLimit.ofBytes(1 << 20),
            null,
            null,
            null);
    return new Modify(Target.of(collection.layout(), 0), one, null, List.of());
  }

  private static Command build(String index) {
    return new CatalogCommand.Submit("op", new Job.Index("orders", json(index)));
  }

  private void insert(CollectionMetadata collection, int count) {
    List<byte[]> documents =
        IntStream.range(0, count).mapToObj(n -> bson("{_id: %d, n: %d}", n, n % 7)).toList();
    rig.call(0, new Insert(Target.of(collection.layout(), 0), documents)).check();
  }

  @Test
  void aRepeatedRecordDoesNotUndoWhatCameAfterIt() {
    CollectionMetadata orders = rig.create("{source: {topic: 't'}}");
    rig.call(0, take(0, 0, 1));
    rig.call(0, modify(orders, "{}", "{$set: {seen: true}}"));

    rig.call(0, take(0, 0, 1));
    assertThat(rig.documents()).containsExactly("{'_id': 1, 'at': 1, 'seen': true}");
    rig.call(0, take(0, 0, 1, 2));
    assertThat(rig.documents()).containsExactly("{'_id': 1, 'at': 2}");
  }

  @Test
  void aCommandAfterALostOneIsNotTaken() {
    rig.create("{source: {topic: 't'}}");
    rig.call(0, take(0, 0));

    rig.call(0, take(2, 2));
    assertThat(rig.documents()).containsExactly("{'_id': 1, 'at': 0}");
    rig.call(0, take(0, 1));
    assertThat(rig.documents()).containsExactly("{'_id': 1, 'at': 1}");
  }

  @Test
  void aRequestTakesEffectOnceAndItsOutcomeExpires() {
    CollectionMetadata orders = rig.create("{}");
    insert(orders, 1);
    RequestId id = RequestId.fresh(Rig.NOW);

    Outcome first = rig.call(0, modify(orders, "{}", "{$inc: {n: 1}}"), id);
    Outcome again = rig.call(0, modify(orders, "{}", "{$inc: {n: 1}}"), id);
    assertThat(again.offset()).isEqualTo(first.offset());
    assertThat(rig.documents()).containsExactly("{'_id': 0, 'n': 1}");

    rig.tickAfter(Duration.ofMinutes(9));
    assertThat(Rig.entries(rig.state(0), 'R')).hasSize(2);
    rig.tickAfter(Duration.ofMinutes(2));
    assertThat(Rig.entries(rig.state(0), 'R')).isEmpty();
  }

  @Test
  void aRefusalOfAHugeRequestIsSmall() {
    CollectionMetadata orders = rig.create("{}");
    insert(orders, 1);

    Outcome outcome =
        rig.call(0, modify(orders, "{}", "{$set: {'n." + "x".repeat(500_000) + "': 1}}"));

    assertThatThrownBy(outcome::check).isInstanceOf(Refusal.class);
    assertThat(RecordCodec.encode(outcome)).hasSizeLessThan(2_000);
  }

  @Test
  void aDocumentThatWouldSwellAnIndexOrItsHomeIsRefused() {
    CollectionMetadata orders =
        rig.create(
            "{shardKey: {user: 1}, indexes: [{key: {tags: 1}}], source: {topic: 't', version: 'v'}}");
    String tags = IntStream.range(0, 500).boxed().toList().toString();
    List<byte[]> documents =
        List.of(
            bson("{_id: '%s', tags: %s}", "x".repeat(10_000), tags),
            bson("{_id: 2, v: '%s'}", "x".repeat(2_000)),
            bson("{_id: 3, v: 1, tags: %s}", tags));

    Outcome outcome = rig.call(0, new Insert(Target.of(orders.layout(), 0), documents));

    assertThat(outcome.answerAs(WriteCommand.Inserted.class).failures())
        .extracting(failure -> Refusal.fromBson(failure.refusal()).codeName())
        .containsExactly("cannot_index", "version_too_long");
    assertThat(rig.documents()).hasSize(1);
  }

  @Test
  void aRecordThatBreaksAnIndexUnderConstructionIsKeptAndFailsTheBuild() {
    CollectionMetadata orders = rig.create("{source: {topic: 't'}}");
    List<byte[]> distinct =
        IntStream.range(2, 5000).mapToObj(n -> bson("{_id: %d, at: %d}", n, n)).toList();
    rig.call(0, new Insert(Target.of(orders.layout(), 0), distinct));
    rig.call(TopicNames.CATALOG, build("{key: {at: 1}, unique: true}"));
    rig.deliverOne();

    rig.call(0, take(0, 7));
    rig.deliverAll();

    assertThat(rig.documents()).contains("{'_id': 1, 'at': 7}", "{'_id': 7, 'at': 7}");
    assertThat(rig.state(0).collection(1).layout().indexes()).hasSize(1);
  }

  @ParameterizedTest(name = "the catalog hears in time: {0}")
  @ValueSource(booleans = {true, false})
  void aRecordThatComesAfterItsShardsPartOfABuildIsStoredUnlessTheIndexIsCompleted(boolean inTime) {
    CollectionMetadata orders = rig.create("{source: {topic: 't'}}");
    rig.call(
        0,
        new Insert(
            Target.of(orders.layout(), 0),
            List.of(bson("{_id: 1, at: 0}"), bson("{_id: 2, at: 7}"))));
    rig.call(TopicNames.CATALOG, build("{key: {at: 1}, unique: true}"));
    rig.deliverOne();
    // The other shard's report is then ahead of this one's failure.
    if (!inTime) rig.deliverOne();

    rig.call(0, take(0, 7));
    rig.deliverAll();

    assertThat(rig.documents()).contains(inTime ? "{'_id': 1, 'at': 7}" : "{'_id': 1, 'at': 0}");
    assertThat(rig.state(0).collection(1).layout().indexes()).hasSize(inTime ? 1 : 2);
    assertThat(Rig.entries(rig.state(0), 'J')).hasSize(inTime ? 0 : 1);
    assertThat(Rig.entries(rig.state(0), '~')).isEmpty();
  }

  @Test
  void aSkippedCommandsRecordsAreListedAndItsOperationFails() {
    rig.create("{source: {topic: 't'}}");
    rig.send(0, take(0, 0, 1));
    rig.skipOne();
    rig.call(0, take(2, 2));
    assertThat(Rig.entries(rig.state(0), 'J')).hasSize(2);
    assertThat(rig.documents()).containsExactly("{'_id': 1, 'at': 2}");

    rig.call(TopicNames.CATALOG, build("{key: {at: 1}}"));
    rig.skipOne();
    rig.deliverAll();
    Operation operation =
        rig.state(TopicNames.CATALOG)
            .read(OperationQueue.keyOf("op"), Operation.class)
            .orElseThrow();
    assertThat(operation.state()).isEqualTo(Operation.FAILED);
    assertThat(Refusal.fromBson(operation.refusal()).code()).isEqualTo(ErrorCode.COMMAND_SKIPPED);
  }

  @Test
  void aCopyThatFallsTooFarBehindOrPredatesAResetIsOutdatedWhileItIsOpen() {
    LocalCopy copy = rig.open("standby", Rig.NOW);
    assertThat(copy.isOutdated(USUAL, Rig.NOW + Duration.ofDays(1).toMillis())).isFalse();
    assertThat(copy.isOutdated(USUAL, Rig.NOW + USUAL.kept().toMillis())).isTrue();
    PurgePolicy raised =
        USUAL.changedTo(60_000, Rig.NOW).changedTo(USUAL.withinMillis(), Rig.NOW + 60_000);
    assertThat(copy.isOutdated(raised, Rig.NOW + 60_000))
        .as("after a spell of short retention")
        .isTrue();
    copy.restore(
        List.of(
            new WriteOverlay.PendingWrite(
                LocalCopy.RESET, RecordCodec.encode(new MachineState.StoredCount(Rig.NOW + 1)))));
    assertThat(copy.isOutdated(USUAL, Rig.NOW + 2)).isTrue();
    assertThatThrownBy(
            () -> copy.restore(List.of(new WriteOverlay.PendingWrite(new byte[] {0}, new byte[1]))))
        .isInstanceOf(UnreadableFormat.class);
  }

  @Test
  void aRejectedRecordsVersionHidesNoLaterRecord() {
    CollectionMetadata orders =
        rig.create("{shardKey: {user: 1}, unique: true, source: {topic: 't', version: 'v'}}");
    List<String> records =
        List.of("{_id: 1, user: 1, v: 1}", "{_id: 2, user: 1, v: 5}", "{_id: 2, user: 2, v: 4}");

    for (int at = 0; at < records.size(); at++) {
      byte[] document = bson(records.get(at));
      Take take =
          new Take(ORIGIN, 0, 0, at + 1, List.of(), List.of(new Change(at, document, false)));
      rig.call(orders.entry().sequencer(), new SequencerCommand.Enqueue(take));
      rig.deliverAll();
    }

    assertThat(rig.documents())
        .containsExactly("{'_id': 1, 'user': 1, 'v': 1}", "{'_id': 2, 'user': 2, 'v': 4}");
  }

  @Test
  void aRecordWithoutAnIdIsRejectedBesideAChangeOfKey() {
    CollectionMetadata orders =
        rig.create("{shardKey: {user: 1}, unique: true, source: {topic: 't'}}");
    List<Change> tracked =
        List.of(
            new Change(0, bson("{_id: 1, user: 1}"), false),
            new Change(1, bson("{_id: 1, user: 2}"), false));
    List<Change> direct =
        IntStream.range(2, 9)
            .mapToObj(at -> new Change(at, bson("{_id: 'new%d', user: 2}", at), false))
            .toList();

    rig.call(
        orders.entry().sequencer(),
        new SequencerCommand.Enqueue(new Take(ORIGIN, 0, 0, 9, direct, tracked)));
    rig.deliverAll();

    assertThat(rig.documents()).containsExactly("{'_id': 1, 'user': 2}");
  }

  @Test
  void aLateAndOlderDeleteDoesNotBringARowBack() {
    rig.create("{source: {topic: 't', version: 'v'}}");
    IntFunction<Change> delete =
        version ->
            new Change(
                0,
                bson("{_id: 1}"),
                true,
                null,
                new SourceCommand.Removal(new BsonInt32(version), null, null));
    var other =
        new SourceCommand.Origin(
            ORIGIN.collection(), ORIGIN.topicId(), ORIGIN.partition() + 1, null);

    rig.call(0, new Take(other, 0, 0, 1, List.of(delete.apply(5)), List.of()));
    rig.call(
        0,
        new Take(
            ORIGIN,
            0,
            0,
            2,
            List.of(delete.apply(3), new Change(1, bson("{_id: 1, v: 5}"), false)),
            List.of()));

    assertThat(rig.documents()).isEmpty();
  }

  @Test
  void aTransactionOfTooManyIndexEntriesIsRefusedWhole() {
    CollectionMetadata orders = rig.create("{indexes: [{key: {tags: 1}}]}");
    List<Integer> tags = IntStream.range(0, 30_000).boxed().toList();
    List<byte[]> documents =
        IntStream.range(0, 7).mapToObj(id -> bson("{_id: %d, tags: %s}", id, tags)).toList();
    var step =
        new WriteCommand.Step(WriteCommand.Target.of(orders.layout(), 0), documents, null, null);

    assertThatThrownBy(rig.call(0, new WriteCommand.Transact(List.of(step)))::check)
        .hasMessageContaining("index entries");
    assertThat(rig.documents()).isEmpty();
  }

  @Test
  void aCancelledBuildLeavesNoEntries() {
    insert(rig.create("{}"), 5000);
    rig.call(TopicNames.CATALOG, build("{key: {n: 1}}"));
    rig.deliverOne();
    assertThat(Rig.entries(rig.state(0), 'i')).isNotEmpty();

    rig.call(TopicNames.CATALOG, new CancelOperation("op")).check();
    rig.deliverAll();
    rig.tickAfter(Duration.ZERO);

    assertThat(rig.state(0).collection(1).layout().indexes()).hasSize(1);
    assertThat(Rig.entries(rig.state(0), 'B')).isEmpty();
    Operation ended =
        rig.state(TopicNames.CATALOG)
            .read(OperationQueue.keyOf("op"), Operation.class)
            .orElseThrow();
    assertThat(ended.state()).isEqualTo(Operation.CANCELLED);
    assertThat(Rig.entries(restored("after", rig.changelog(0)).state(), 'i')).isEmpty();
  }

  @Test
  void aDropLeavesNothingInTheCompactedChangelog() {
    insert(rig.create("{indexes: [{key: {n: 1}}]}"), 5000);

    rig.call(TopicNames.CATALOG, new DropCollection("orders"));
    rig.deliverAll();

    assertThat(compacted(rig.changelog(0)))
        .filteredOn(change -> change.value() != null)
        .allMatch(
            change ->
                KeyPrefix.APPLIED.holds(change.key()) || KeyPrefix.OUTCOME.holds(change.key()));
  }

  @ParameterizedTest(name = "seed {0}")
  @ValueSource(ints = {1, 2, 3})
  void aCopyDerivesTheSameIndexesFromAnyFormOfTheChangelog(int seed) {
    Random random = new Random(seed);
    CollectionMetadata orders = rig.create("{indexes: [{key: {old: 1}}]}");
    insert(orders, 4500);
    rig.call(TopicNames.CATALOG, build("{key: {n: -1, old: 1}}"));
    rig.call(TopicNames.CATALOG, new DropIndex("orders", "old_1"));
    while (rig.deliverOne()) {
      for (int write = 0; write < 10; write++) {
        String update =
            random.nextInt(4) == 0 ? null : "{$set: {n: %d}}".formatted(random.nextInt(50));
        rig.call(0, modify(orders, "{_id: %d}".formatted(random.nextInt(4500)), update)).check();
      }
    }
    List<WriteOverlay.PendingWrite> log = rig.changelog(0);
    List<WriteOverlay.PendingWrite> repeating =
        new ArrayList<>(log.subList(0, log.size() - random.nextInt(200)));
    repeating.addAll(log.subList(log.size() - 200 - random.nextInt(200), log.size()));

    assertThat(Rig.entries(rig.state(0), 'i')).hasSameSizeAs(rig.documents());
    for (var form :
        Map.of("whole", log, "compacted", compacted(log), "repeating", repeating).entrySet()) {
      MachineState copy = restored(form.getKey(), form.getValue()).state();
      assertThat(copy.number(KeyPrefix.COUNT.key(1).build())).isEqualTo(rig.documents().size());
      for (char space : "Di".toCharArray()) {
        assertThat(Rig.entries(copy, space))
            .as(form.getKey())
            .isEqualTo(Rig.entries(rig.state(0), space));
      }
    }
  }

  @Test
  void aCopyKeepsWhatWasCommittedUnlessItWasAwayTooLong() {
    byte[] committed = KeyPrefix.CLAIM.key(1).build();
    LocalCopy copy = rig.open("copy", Rig.NOW);
    copy.state().put(committed, new byte[1]);
    copy.commit(41);
    copy.state().put(KeyPrefix.CLAIM.key(2).build(), new byte[1]);
    copy.close();

    LocalCopy soon = rig.open("copy", Rig.NOW + Duration.ofDays(1).toMillis());
    assertThat(soon.offset()).isEqualTo(41);
    assertThat(Rig.entries(soon.state(), 'K'))
        .containsOnlyKeys(HexFormat.of().formatHex(committed));
    soon.close();

    LocalCopy late = rig.open("copy", Rig.NOW + USUAL.kept().toMillis());
    assertThat(late.offset()).isNull();
    assertThat(Rig.entries(late.state(), 'K')).isEmpty();
  }

  private LocalCopy restored(String name, List<WriteOverlay.PendingWrite> changelog) {
    LocalCopy copy = rig.open(name, Rig.NOW);
    copy.restore(changelog);
    return copy;
  }

  private static List<WriteOverlay.PendingWrite> compacted(
      List<WriteOverlay.PendingWrite> changelog) {
    Map<ByteKey, WriteOverlay.PendingWrite> last = new LinkedHashMap<>();
    for (WriteOverlay.PendingWrite change : changelog) {
      last.remove(new ByteKey(change.key()));
      last.put(new ByteKey(change.key()), change);
    }
    return List.copyOf(last.values());
  }
}
