package dev.sheaf.topology.shard;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sheaf.engine.Refusal;
import dev.sheaf.engine.layout.CollectionLayout;
import dev.sheaf.engine.route.KeyRange;
import dev.sheaf.engine.route.KeyRanges;
import dev.sheaf.engine.value.DocumentLimit;
import dev.sheaf.topology.log.Outcome;
import dev.sheaf.topology.log.RequestId;
import dev.sheaf.topology.log.WriteCommand.Modification;
import dev.sheaf.topology.log.WriteCommand.Modified;
import dev.sheaf.topology.log.WriteCommand.ModifyOne;
import dev.sheaf.topology.log.WriteCommand.Target;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import org.bson.BsonDocument;

/**
 * Adds 1 to the {@code n} of one document after another, and resends at random. Meanwhile it reads
 * by layouts of any age, none of which may give less than what was acknowledged.
 */
final class SimulatedCounter implements Runnable {
  private final Simulation cluster;
  private final Random random;
  private final String name;
  private final List<byte[]> documents;
  private final int[] acknowledged;
  private final List<CollectionLayout> seen = new ArrayList<>();
  private boolean stopping;
  private int target = -1;
  private RequestId id;
  private ModifyOne command;
  private int shard;
  private int offset;

  /** Each document's {@code _id} is its position. */
  SimulatedCounter(Simulation cluster, String name, List<byte[]> documents) {
    this.cluster = cluster;
    this.random = cluster.random();
    this.name = name;
    this.documents = documents;
    this.acknowledged = new int[documents.size()];
    seen.add(cluster.collection(name).layout());
  }

  int acknowledged(int document) {
    return acknowledged[document];
  }

  void stop() {
    stopping = true;
    cluster.runUntil(() -> target < 0);
  }

  @Override
  public void run() {
    if (target >= 0) {
      follow();
    } else if (!stopping) {
      target = random.nextInt(documents.size());
      route();
    }
  }

  private void route() {
    CollectionLayout layout = seen.get(seen.size() - 1);
    var place = layout.place(documents.get(target));
    Modification add =
        new Modification(
            new BsonDocument(),
            Rig.json("{$inc: {n: 1}}"),
            List.of(),
            false,
            null,
            0,
            DocumentLimit.ofBytes(1 << 20),
            null,
            null,
            null);
    shard = place.shard();
    id = RequestId.fresh(Rig.NOW);
    command = new ModifyOne(Target.of(layout, shard), add, place.storedKey());
    offset = cluster.log(shard).append(command, id);
  }

  private void follow() {
    if (!cluster.log(shard).hasCommitted(offset)) {
      if (random.nextInt(10) == 0) cluster.log(shard).append(command, id);
      return;
    }
    Outcome outcome = cluster.outcomeOf(shard, id);
    if (outcome.isDeferred()) {
      offset = cluster.log(shard).append(command, id);
    } else if (outcome.refusal() != null) {
      assertThat(Target.isOutdated(Refusal.fromBson(outcome.refusal()))).isTrue();
      seen.add(cluster.collection(name).layout());
      route();
    } else {
      assertThat(outcome.answerAs(Modified.class).modified()).isEqualTo(1);
      acknowledged[target]++;
      seen.subList(Math.max(0, seen.size() - 3), seen.size()).forEach(this::readBack);
      target = -1;
    }
  }

  private void readBack(CollectionLayout layout) {
    var place = layout.place(documents.get(target));
    cluster
        .read(layout, place.shard(), KeyRanges.of(KeyRange.startingWith(place.storedKey())))
        .ifPresent(
            found ->
                assertThat(found)
                    .extracting(each -> each.getInt32("n").getValue())
                    .containsExactly(acknowledged[target]));
  }
}
