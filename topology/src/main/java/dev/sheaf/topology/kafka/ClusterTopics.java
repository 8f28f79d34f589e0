package dev.sheaf.topology.kafka;

import static java.util.Objects.requireNonNull;

import dev.sheaf.engine.limit.Deadline;
import dev.sheaf.topology.kafka.TopicWatch.TopicFault;
import dev.sheaf.topology.metadata.PurgePolicy;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.apache.kafka.clients.admin.Config;
import org.apache.kafka.clients.admin.ConfigEntry;
import org.apache.kafka.clients.admin.NewPartitions;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.admin.TopicDescription;
import org.apache.kafka.common.KafkaFuture;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.errors.InvalidPartitionsException;
import org.apache.kafka.common.errors.UnknownTopicOrPartitionException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Creates the cluster's topics, keeps them as {@link TopicSpec} describes them, and adds
 * partitions. The logs and the changelogs hold the cluster's state, and are created only for a new
 * cluster. The other topics are created again whenever they are missing.
 *
 * <p>Kafka Streams cannot assign tasks while the commands topic and its changelog differ in their
 * number of partitions, and no single call raises both. So the larger number counts as decided, and
 * any instance that finds them different calls {@link #finishGrowing}.
 */
public final class ClusterTopics {
  private static final Logger LOG = LoggerFactory.getLogger(ClusterTopics.class);

  private final KafkaClients brokers;
  private final TopicNames topics;
  private final BrokerTraits traits;
  private final TopicSettings settings;
  private final LogTrimmer trimmer;
  private volatile @Nullable Manifest established;
  private volatile @Nullable Supplier<PurgePolicy> purging;

  /** Asks the brokers how they are set up. */
  public ClusterTopics(KafkaClients brokers, TopicNames topics, Deadline deadline) {
    this.brokers = brokers;
    this.topics = topics;
    this.traits = BrokerTraits.of(brokers, deadline);
    this.settings = new TopicSettings(brokers);
    this.trimmer = new LogTrimmer(brokers, topics);
  }

  /**
   * Creates the topics that are missing, and waits until each partition has a leader. It refuses
   * topics on which data would not be safe.
   */
  public ClusterFacts establish(int shardsIfNew, Deadline deadline) {
    Map<String, TopicDescription> found = brokers.describe(topics.all(), deadline);
    Optional<Manifest> stored = Optional.empty();
    if (found.containsKey(topics.manifest())) {
      awaitLeaders(topics.manifest(), 1, deadline);
      stored = Manifest.read(brokers, topics, deadline);
    }
    requireWhole(found, stored.map(Manifest::ids).orElse(Map.of()), deadline);
    Optional<Manifest> current = stored.filter(each -> each.ids().equals(idsOf(found)));
    Manifest manifest = current.orElseGet(() -> createAll(found, shardsIfNew, deadline));
    established = manifest;
    requireSafe(deadline);
    if (current.isEmpty()) manifest.write(brokers, topics, deadline);
    return new ClusterFacts(
        requireNonNull(manifest.ids().get(topics.commands())),
        grow(1, deadline),
        traits.sessionMillis(),
        manifest.maxRecordBytes(),
        manifest.firstChanges());
  }

  public LogTrimmer trimmer() {
    return trimmer;
  }

  /** From now on, also keeps the topics' time limits as the catalog's policy needs them. */
  public void follow(Supplier<PurgePolicy> policy, Deadline deadline) {
    purging = policy;
    requireSafe(deadline);
  }

  private void requireSafe(Deadline deadline) {
    for (TopicFault fault : check(deadline)) {
      if (fault.endangersData()) throw KafkaClients.unusable(fault.detail());
    }
  }

  /**
   * Refuses to start if a log or a changelog was deleted or recreated while another still has data.
   */
  private void requireWhole(
      Map<String, TopicDescription> found, Map<String, Uuid> recorded, Deadline deadline) {
    Map<String, Uuid> ids = idsOf(found);
    List<String> survivors =
        ids.keySet().stream()
            .filter(name -> Objects.equals(ids.get(name), recorded.get(name)))
            .toList();
    for (String name : topics.state()) {
      if (!ids.containsKey(name)) {
        // Look again, since another instance may have started a new cluster meanwhile.
        if (hasRecords(ids.keySet(), deadline) && brokers.describe(name, deadline).isEmpty()) {
          throw KafkaClients.unusable(lost(name, false).detail());
        }
      } else if (!survivors.contains(name) && hasRecords(survivors, deadline)) {
        throw KafkaClients.unusable(lost(name, true).detail());
      }
    }
  }

  private TopicFault lost(String name, boolean isMadeAgain) {
    String detail =
        "The topic %s was deleted%s, so the cluster's data is not whole. Restore the brokers from a"
            + " backup. To start afresh, use another --cluster, or delete all of this one's topics.";
    return new TopicFault(name, detail.formatted(name, isMadeAgain ? " and made again" : ""), true);
  }

  private boolean hasRecords(Collection<String> names, Deadline deadline) {
    List<TopicPartition> partitions =
        names.stream()
            .flatMap(name -> KafkaClients.partitionsOf(awaitLeaders(name, 1, deadline)).stream())
            .toList();
    return brokers.offsets(partitions, OffsetSpec.latest(), deadline).values().stream()
        .anyMatch(end -> end > 0);
  }

  private Map<String, Uuid> idsOf(Map<String, TopicDescription> found) {
    return topics.state().stream()
        .filter(found::containsKey)
        .collect(Collectors.toMap(name -> name, name -> requireNonNull(found.get(name)).topicId()));
  }

  /**
   * Creates the missing topics and returns their manifest, for a new cluster or one that has no
   * manifest.
   */
  private Manifest createAll(
      Map<String, TopicDescription> found, int shardsIfNew, Deadline deadline) {
    boolean lostChanges =
        !found.containsKey(topics.changes()) && hasRecords(idsOf(found).keySet(), deadline);
    TopicSpec.Maker maker =
        maker(TopicNames.MIN_RECORD_BYTES, TopicNames.MAX_RECORD_BYTES, PurgePolicy.DEFAULT);
    Map<String, TopicDescription> made = new HashMap<>();
    int shards = shardsIfNew;
    int recordBytes = TopicNames.MAX_RECORD_BYTES;
    for (String name : topics.all()) {
      Map<String, String> asked =
          found.containsKey(name)
              ? Map.of()
              : settings.create(maker.specOf(name, shards), traits.replicas(), deadline);
      TopicDescription topic = awaitLeaders(name, 1, deadline);
      made.put(name, topic);
      if (name.equals(topics.commands())) shards = topic.partitions().size();
      if (topics.state().contains(name) || name.equals(topics.changes())) {
        recordBytes = Math.min(recordBytes, recordBytesOf(name, asked, deadline));
      }
    }
    Uuid changes = requireNonNull(made.get(topics.changes())).topicId();
    return new Manifest(
        idsOf(made),
        lostChanges ? Uuid.ZERO_UUID : changes,
        // If a topic's limit is below the minimum, check() refuses it next.
        Math.max(TopicNames.MIN_RECORD_BYTES, recordBytes));
  }

  /**
   * The topic's limit on a record's size. Without permission to read it, Sheaf assumes what it
   * asked for.
   */
  private int recordBytesOf(String name, Map<String, String> asked, Deadline deadline) {
    return Optional.ofNullable(settings.read(List.of(name), deadline).get(name))
        .map(config -> config.get(TopicSpec.RECORD_BYTES))
        .map(found -> settings.raiseRecordBytes(name, found, deadline))
        .or(() -> Optional.ofNullable(asked.get(TopicSpec.RECORD_BYTES)).map(Integer::valueOf))
        .orElse(TopicNames.MAX_RECORD_BYTES);
  }

  private TopicSpec.Maker maker(
      int leastRecordBytes, int mostRecordBytes, @Nullable PurgePolicy policy) {
    return new TopicSpec.Maker(
        topics,
        traits.replicas(),
        BrokerTraits.minInSync(traits.replicas()),
        leastRecordBytes,
        mostRecordBytes,
        policy);
  }

  /**
   * Repairs the topics where it can, and returns the faults that remain. Call {@link #establish}
   * first.
   */
  List<TopicFault> check(Deadline deadline) {
    Manifest manifest = requireNonNull(established);
    TopicSpec.Maker maker =
        maker(
            manifest.maxRecordBytes(),
            manifest.maxRecordBytes(),
            Optional.ofNullable(purging).map(Supplier::get).orElse(null));
    Map<String, TopicDescription> found = brokers.describe(topics.all(), deadline);
    for (String name : List.of(topics.changes(), topics.rejected())) {
      found.put(name, ensure(maker.specOf(name, 1), found.get(name), deadline));
    }
    List<TopicFault> faults = new ArrayList<>();
    for (String name : topics.state()) {
      TopicDescription topic = found.get(name);
      if (topic == null || !topic.topicId().equals(manifest.ids().get(name))) {
        faults.add(lost(name, topic != null));
        found.remove(name);
      }
    }
    if (faults.isEmpty() && sizeIn(found, changelog()) != sizeIn(found, topics.commands())) {
      finishGrowing(deadline);
    }
    Map<String, Config> configs = settings.read(found.keySet(), deadline);
    int replicas = Math.min(traits.replicas(), replicasOf(found.get(topics.commands())));
    for (TopicDescription topic : found.values()) {
      shapeFault(topic, replicas).ifPresent(faults::add);
      Config config = configs.get(topic.name());
      if (config == null) {
        faults.add(unchecked(topic.name()));
      } else if (hasExpired(topic, config, deadline)) {
        faults.add(expired(topic.name()));
      } else {
        TopicSpec spec =
            maker.withReplicas(replicasOf(topic)).specOf(topic.name(), topic.partitions().size());
        faults.addAll(settings.enforce(spec, config, deadline));
      }
    }
    return faults;
  }

  /**
   * Creates the topic if it is missing, and adds partitions if it has too few, as it may if a
   * broker created it automatically.
   */
  private TopicDescription ensure(
      TopicSpec spec, @Nullable TopicDescription found, Deadline deadline) {
    if (found == null) {
      LOG.warn("The topic {} was deleted, and is made again", spec.name());
      settings.create(spec, traits.replicas(), deadline);
    }
    TopicDescription topic = found == null ? awaitTopic(spec.name(), 1, deadline) : found;
    if (topic.partitions().size() >= spec.partitions()) return topic;
    raise(spec.name(), spec.partitions(), deadline);
    return awaitTopic(spec.name(), spec.partitions(), deadline);
  }

  /**
   * Reports too many partitions or too few replicas. Kafka cannot remove partitions, and Sheaf does
   * not reassign replicas, so neither can be repaired.
   */
  private Optional<TopicFault> shapeFault(TopicDescription topic, int replicas) {
    String name = topic.name();
    if (topics.isOfCatalog(name) && topic.partitions().size() > 1) {
      String detail =
          "The topic %s has %d partitions and must have 1. If the cluster is new, delete the topic"
              + " and let Sheaf create it.";
      return Optional.of(
          new TopicFault(name, detail.formatted(name, topic.partitions().size()), true));
    }
    if (replicasOf(topic) >= replicas) return Optional.empty();
    String detail =
        "The topic %s has a replication factor of %d, where the cluster's is %d. Add replicas with"
            + " kafka-reassign-partitions.";
    return Optional.of(
        new TopicFault(name, detail.formatted(name, replicasOf(topic), replicas), false));
  }

  /**
   * Whether retention has deleted records of a changelog. Its cleanup policy is then not repaired,
   * since that would hide that documents are missing.
   */
  private boolean hasExpired(TopicDescription topic, Config config, Deadline deadline) {
    ConfigEntry policy = config.get(TopicSpec.CLEANUP_POLICY);
    return topics.isChangelog(topic.name())
        && policy != null
        && policy.value().contains("delete")
        && brokers
            .offsets(KafkaClients.partitionsOf(topic), OffsetSpec.earliest(), deadline)
            .values()
            .stream()
            .anyMatch(oldest -> oldest > 0);
  }

  private static TopicFault expired(String name) {
    String detail =
        "The topic %s has cleanup.policy=delete, and Kafka has deleted its oldest records, so"
            + " documents may be lost. Set cleanup.policy=compact on it to go on with what is left.";
    return new TopicFault(name, detail.formatted(name), true);
  }

  private static TopicFault unchecked(String name) {
    String detail =
        "The settings of the topic %s cannot be checked. Give the user of --kafka-config the"
            + " DescribeConfigs and AlterConfigs permissions for it.";
    return new TopicFault(name, detail.formatted(name), false);
  }

  private static int replicasOf(@Nullable TopicDescription topic) {
    return topic == null
        ? 1
        : topic.partitions().stream().mapToInt(each -> each.replicas().size()).min().orElse(1);
  }

  private static int sizeIn(Map<String, TopicDescription> found, String name) {
    return requireNonNull(found.get(name)).partitions().size();
  }

  /**
   * Adds partitions until at least {@code count} shards have a log and a changelog that take
   * records. An instance runs each new shard a few seconds later. Any instance may repeat the call.
   *
   * @return the number of shards
   */
  public int grow(int count, Deadline deadline) {
    int changelogs = sizeOf(changelog(), deadline);
    int logs = sizeOf(topics.commands(), deadline);
    int wanted = Math.max(count, Math.max(changelogs, logs));
    // The changelog goes first, since it is the log's growth that sets off a rebalance.
    if (changelogs < wanted) raise(changelog(), wanted, deadline);
    if (logs < wanted) raise(topics.commands(), wanted, deadline);
    awaitLeaders(changelog(), wanted, deadline);
    awaitLeaders(topics.commands(), wanted, deadline);
    return wanted;
  }

  /** Completes a {@link #grow} whose instance died between the two topics, if there is one. */
  public void finishGrowing(Deadline deadline) {
    grow(1, deadline);
  }

  private String changelog() {
    return topics.changelog(TopicNames.SHARD_STORE);
  }

  private int sizeOf(String name, Deadline deadline) {
    return awaitTopic(name, 1, deadline).partitions().size();
  }

  private void raise(String name, int count, Deadline deadline) {
    KafkaFuture<Void> raised =
        brokers.admin().createPartitions(Map.of(name, NewPartitions.increaseTo(count))).all();
    // Kafka answers with InvalidPartitionsException if another instance added the partitions first.
    KafkaClients.awaitOr(
        raised.thenApply(done -> true), InvalidPartitionsException.class, false, deadline);
  }

  private TopicDescription awaitLeaders(String name, int partitions, Deadline deadline) {
    TopicDescription topic = awaitTopic(name, partitions, deadline);
    // Only leaders answer this call. Records sent before they are ready can stall a producer.
    Map<TopicPartition, OffsetSpec> all = new HashMap<>();
    KafkaClients.partitionsOf(topic).forEach(partition -> all.put(partition, OffsetSpec.latest()));
    KafkaClients.awaitDespite(
        () -> brokers.admin().listOffsets(all).all(),
        UnknownTopicOrPartitionException.class,
        deadline);
    return topic;
  }

  /**
   * Waits until the topic shows that many partitions, since brokers learn of a change after the
   * controller.
   */
  private TopicDescription awaitTopic(String name, int partitions, Deadline deadline) {
    Backoff backoff = new Backoff();
    do {
      Optional<TopicDescription> topic = brokers.describe(name, deadline);
      if (topic.isPresent() && topic.get().partitions().size() >= partitions) return topic.get();
    } while (backoff.within(deadline));
    throw deadline.refusal();
  }
}
