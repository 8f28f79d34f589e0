package dev.sheaf.topology;

import dev.sheaf.topology.cluster.BackgroundTasks;
import dev.sheaf.topology.cluster.CatalogFollower;
import dev.sheaf.topology.cluster.CommandClient;
import dev.sheaf.topology.cluster.DeadLetterPublisher;
import dev.sheaf.topology.cluster.ShardOwners;
import dev.sheaf.topology.kafka.ClusterFacts;
import dev.sheaf.topology.kafka.ClusterTopics;
import dev.sheaf.topology.kafka.Deadlines;
import dev.sheaf.topology.kafka.HangingTransactions;
import dev.sheaf.topology.kafka.KafkaClients;
import dev.sheaf.topology.kafka.TopicNames;
import dev.sheaf.topology.streams.ActiveShards;
import dev.sheaf.topology.streams.ColumnKeeper;
import dev.sheaf.topology.streams.DataDisk;
import dev.sheaf.topology.streams.Replicas;
import dev.sheaf.topology.streams.StreamsApplication;
import java.util.List;
import java.util.function.Consumer;

/** The part of an instance that runs its share of the shards, and knows where the others are. */
final class ShardHosting {
  private static final long REPAIR_MILLIS = 2_000;

  private final NodeConfig config;
  private final KafkaClients brokers;
  private final TopicNames topics;
  private final ActiveShards local;
  private final Replicas replicas;
  private final DataDisk disk;
  private final ShardOwners owners;

  ShardHosting(NodeConfig config, KafkaClients brokers, TopicNames topics) {
    this.config = config;
    this.brokers = brokers;
    this.topics = topics;
    local = new ActiveShards(new HangingTransactions(brokers, topics));
    replicas = new Replicas(System::nanoTime);
    disk = new DataDisk(config.dataDir());
    owners = new ShardOwners(config.url(), topics, local, disk);
  }

  /**
   * Joins the group. The catalog must have been read, or this instance might place the shards
   * without their zones.
   *
   * @param onClose takes what must be closed, in the order in which it was opened
   */
  void start(
      ClusterTopics clusterTopics,
      ClusterFacts facts,
      CommandClient commands,
      CatalogFollower catalog,
      Consumer<Runnable> onClose) {
    var member =
        new StreamsApplication.GroupMember(
            ShardOwners.addressOf(config.url()),
            config.stores(),
            disk,
            config.options().shardThreads(),
            config.standbys(),
            config.zone(),
            catalog::plan,
            shard -> commands.endPositions(List.of(shard), Deadlines.standard()).get(0).offset(),
            config.limits().storeBytes(),
            config.limits().columnBytes());
    StreamsApplication shards =
        new StreamsApplication(brokers, topics, facts, member, local, replicas);
    onClose.accept(shards::close);
    catalog.onChange(() -> shards.placeBy(catalog.plan().zones()));
    shards.start(() -> clusterTopics.finishGrowing(Deadlines.in(REPAIR_MILLIS)));
    onClose.accept(new ColumnKeeper(replicas)::close);
    BackgroundTasks backgroundTasks =
        new BackgroundTasks(
            brokers, topics, local, replicas, commands, () -> catalog.plan().purging());
    onClose.accept(backgroundTasks::close);
    backgroundTasks.start(shards, owners, clusterTopics.trimmer());
    var deadLetters =
        new DeadLetterPublisher(
            local, commands, topics.rejected(), brokers.producer(facts.maxRecordBytes()));
    onClose.accept(deadLetters::close);
    deadLetters.start();
  }

  ActiveShards local() {
    return local;
  }

  Replicas replicas() {
    return replicas;
  }

  ShardOwners owners() {
    return owners;
  }
}
