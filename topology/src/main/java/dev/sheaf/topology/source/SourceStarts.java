package dev.sheaf.topology.source;

import dev.sheaf.engine.ErrorCode;
import dev.sheaf.engine.Refusal;
import dev.sheaf.engine.limit.Deadline;
import dev.sheaf.topology.kafka.Deadlines;
import dev.sheaf.topology.kafka.KafkaClients;
import dev.sheaf.topology.metadata.SourcePosition;
import dev.sheaf.topology.metadata.SourceSpec;
import dev.sheaf.topology.metadata.SourceStart;
import java.util.List;
import java.util.Optional;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.admin.TopicDescription;
import org.bson.BsonDateTime;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;

/**
 * Works out the offsets at which a source begins. They are fixed once, so that every reader agrees
 * on them.
 */
public record SourceStarts(SourceSettings settings) {
  /** Refuses a source that this cluster could never read. */
  public void check(SourceSpec source) {
    if (settings.topics().isOwn(source.topic())) {
      throw new Refusal(
          ErrorCode.INVALID_SOURCE,
          "The topic '%s' is this cluster's own, and cannot feed one of its collections."
              .formatted(source.topic()));
    }
    if (source.needsRegistry() && !settings.registry().exists()) {
      throw new Refusal(
          ErrorCode.INVALID_SOURCE,
          "The format '%s' needs a schema registry. Start the instances with --schema-registry."
              .formatted(source.format()));
    }
  }

  /**
   * {@code at} is as {@link SourceSpec#startAt}. A topic that does not exist yet will be read from
   * its beginning.
   */
  public SourceStart of(String name, @Nullable BsonValue at) {
    Deadline deadline = Deadlines.standard();
    if (at instanceof BsonDateTime date && date.getValue() > System.currentTimeMillis()) {
      throw new Refusal(
          ErrorCode.INVALID_SOURCE,
          "A source cannot start at a date in the future. Use \"latest\" to read only new records.");
    }
    try {
      TopicDescription topic = settings.brokers().describe(name, deadline).orElse(null);
      if (topic == null) return SourceStart.BEGINNING;
      List<SourcePosition> from =
          at == null
              ? List.of()
              : at.isDateTime()
                  ? positionsAt(topic, Math.max(0, at.asDateTime().getValue()), deadline)
                  : positions(topic, OffsetSpec.latest(), deadline);
      return new SourceStart(from, backlogOf(topic, from, deadline), null, false);
    } catch (Refusal unreadable) {
      // The beginning needs no offsets, and the source's status will say what is wrong.
      if (at == null) return SourceStart.BEGINNING;
      throw unreadable;
    }
  }

  /** A backup's start, with what has come since. */
  public SourceStart resumed(String name, SourceStart noted) {
    Deadline deadline = Deadlines.standard();
    List<SourcePosition> backlog =
        settings
            .brokers()
            .describe(name, deadline)
            .map(topic -> backlogOf(topic, noted.from(), deadline))
            .orElse(List.of());
    return new SourceStart(noted.from(), backlog, noted.truncation(), noted.firstRules());
  }

  /** Whether the positions are of the topic that now has this name. */
  public boolean areOf(String name, List<SourcePosition> positions) {
    Optional<String> id =
        settings
            .brokers()
            .describe(name, Deadlines.standard())
            .map(topic -> topic.topicId().toString());
    return positions.isEmpty()
        || positions.stream().anyMatch(each -> id.equals(Optional.of(each.topicId())));
  }

  /** Where a start really begins in each partition, given what the topic still has. */
  public List<SourcePosition> firstRead(String name, SourceStart start) {
    Deadline deadline = Deadlines.standard();
    return settings
        .brokers()
        .describe(name, deadline)
        .map(
            topic ->
                SourcePosition.furthest(
                    start.from(), positions(topic, OffsetSpec.earliest(), deadline)))
        .orElse(List.of());
  }

  private List<SourcePosition> backlogOf(
      TopicDescription topic, List<SourcePosition> from, Deadline deadline) {
    List<SourcePosition> first =
        SourcePosition.furthest(from, positions(topic, OffsetSpec.earliest(), deadline));
    return positions(topic, OffsetSpec.latest(), deadline).stream()
        .filter(
            end -> end.offset() > SourcePosition.offsetIn(first, end.topicId(), end.partition()))
        .toList();
  }

  /** In each partition, the first record of this time or later, or else the end. */
  List<SourcePosition> positionsAt(TopicDescription topic, long millis, Deadline deadline) {
    // The ends are read first, so that a record which comes in between is not passed over.
    List<SourcePosition> ends = positions(topic, OffsetSpec.latest(), deadline);
    return positions(topic, OffsetSpec.forTimestamp(millis), deadline).stream()
        .map(
            each ->
                each.offset() >= 0
                    ? each
                    : new SourcePosition(
                        each.topicId(),
                        each.partition(),
                        SourcePosition.offsetIn(ends, each.topicId(), each.partition())))
        .toList();
  }

  List<SourcePosition> positions(TopicDescription topic, OffsetSpec which, Deadline deadline) {
    return settings
        .brokers()
        .offsets(KafkaClients.partitionsOf(topic), which, deadline)
        .entrySet()
        .stream()
        .map(
            each ->
                new SourcePosition(
                    topic.topicId().toString(), each.getKey().partition(), each.getValue()))
        .toList();
  }
}
