package dev.sheaf.topology.cluster;

import dev.sheaf.topology.kafka.TopicNames;
import dev.sheaf.topology.streams.ActiveShards;
import dev.sheaf.topology.streams.DataDisk;
import java.net.URI;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.SortedSet;
import java.util.TreeSet;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.utils.Utils;
import org.apache.kafka.streams.StreamsMetadata;

/** Which instance has which shard, as Kafka Streams last told this one. */
public final class ShardOwners {

  private record Assignment(
      SortedSet<String> instances,
      Map<Integer, String> active,
      Map<Integer, List<String>> standbys) {}

  /** The URL scheme, which is the same for all instances of a cluster. */
  private final String scheme;

  private final String self;
  private final TopicNames topics;
  private final ActiveShards local;
  private final DataDisk disk;
  private volatile Assignment assignment = new Assignment(new TreeSet<>(), Map.of(), Map.of());

  public ShardOwners(String url, TopicNames topics, ActiveShards local, DataDisk disk) {
    this.disk = disk;
    this.scheme = URI.create(url).getScheme() + "://";
    this.self = scheme + addressOf(url);
    this.topics = topics;
    this.local = local;
  }

  /** The host and port of a URL, which is all that Kafka Streams passes on. */
  public static String addressOf(String url) {
    URI uri = URI.create(url);
    int usualPort = uri.getScheme().equals("https") ? 443 : 80;
    return uri.getHost() + ":" + (uri.getPort() < 0 ? usualPort : uri.getPort());
  }

  public void update(Collection<StreamsMetadata> members) {
    Assignment next = new Assignment(new TreeSet<>(), new HashMap<>(), new HashMap<>());
    for (StreamsMetadata member : members) {
      String url = scheme + Utils.formatAddress(member.host(), member.port());
      next.instances().add(url);
      member.topicPartitions().forEach(log -> next.active().put(topics.shardOf(log), url));
      for (TopicPartition log : member.standbyTopicPartitions()) {
        next.standbys().computeIfAbsent(topics.shardOf(log), none -> new ArrayList<>()).add(url);
      }
    }
    assignment = next;
  }

  public String self() {
    return self;
  }

  public Optional<String> ownerOf(int shard) {
    return Optional.ofNullable(local.runs(shard) ? self : assignment.active().get(shard));
  }

  /** Refuses at once if this instance's disk is full and no other has taken its shards. */
  public void requireAny() {
    if (!disk.isUsable() && assignment.active().isEmpty()) throw DataDisk.refusal();
  }

  boolean hasUsableDisk() {
    return disk.isUsable();
  }

  public List<String> standbysOf(int shard) {
    return assignment.standbys().getOrDefault(shard, List.of());
  }

  public SortedSet<String> instances() {
    return assignment.instances();
  }
}
