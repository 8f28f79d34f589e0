package dev.sheaf.topology.metadata;

import dev.sheaf.topology.metadata.CollectionEntry.CollectionStage;
import java.util.List;
import java.util.Objects;
import java.util.UUID;
import java.util.function.UnaryOperator;
import org.bson.codecs.pojo.annotations.BsonProperty;
import org.jspecify.annotations.Nullable;

/**
 * The state of the data that flows into and out of a collection.
 *
 * @param views the ids of its views that are filled
 * @param floor the source's offsets below which all records were taken earlier, or are not to be
 *     read
 * @param truncation the latest truncation of the source's table
 * @param reading null while it is {@link Reading#FIRST}
 * @param changesSince when {@code changes} was last turned on, if that was after the collection was
 *     created
 */
public record Flows(
    @BsonProperty("stage") CollectionStage stage,
    @BsonProperty("views") List<Integer> views,
    @BsonProperty("transfer") @Nullable Transfer transfer,
    @BsonProperty("floor") List<SourcePosition> floor,
    @BsonProperty("truncation") @Nullable TableTruncation truncation,
    @BsonProperty("reading") @Nullable Reading reading,
    @BsonProperty("changesSince") @Nullable Long changesSince) {
  /**
   * One pass through the source's topic. Positions are kept under the {@linkplain #idOf reading's
   * id}, so a rewind starts with none.
   *
   * @param revision rises with each change to the source. A shard refuses records that were decoded
   *     under another.
   * @param startedAt the revision at which this pass began
   * @param backlog where the topic ended then, until the collection has come that far
   * @param rereads whether the pass may meet records whose documents are stored, perhaps under
   *     another shard key
   */
  public record Reading(
      @BsonProperty("revision") int revision,
      @BsonProperty("startedAt") int startedAt,
      @BsonProperty("backlog") List<SourcePosition> backlog,
      @BsonProperty("rereads") boolean rereads) {
    public static final Reading FIRST = new Reading(0, 0, List.of(), false);

    /** Parts a topic's id from the rest of a reading's id. No topic's id has it. */
    private static final String MARK = "#";

    private static final String RETRY = MARK + "retry-";

    public String idOf(String topicId) {
      return startedAt == 0 ? topicId : topicId + MARK + startedAt;
    }

    /** Whether the id is that of this pass through any topic. */
    public boolean owns(String readingId) {
      return idOf(topicIdOf(readingId)).equals(readingId);
    }

    public static String topicIdOf(String readingId) {
      int mark = readingId.indexOf(MARK);
      return mark < 0 ? readingId : readingId.substring(0, mark);
    }

    /** A new id, under which rejected records are sent again. */
    public static String retryIdOf(String topicId) {
      return topicId + RETRY + UUID.randomUUID();
    }

    public static boolean isRetry(String readingId) {
      return readingId.contains(RETRY);
    }
  }

  static Flows first(CollectionStage stage) {
    return new Flows(stage, List.of(), null, List.of(), null, null, null);
  }

  Reading readingOrFirst() {
    return reading == null ? Reading.FIRST : reading;
  }

  Flows withStage(CollectionStage changed) {
    return new Flows(changed, views, transfer, floor, truncation, reading, changesSince);
  }

  Flows withViews(List<Integer> changed) {
    return new Flows(stage, changed, transfer, floor, truncation, reading, changesSince);
  }

  Flows withTransfer(@Nullable Transfer changed) {
    return new Flows(stage, views, changed, floor, truncation, reading, changesSince);
  }

  Flows withTruncation(TableTruncation last) {
    return new Flows(stage, views, transfer, floor, last, reading, changesSince);
  }

  public Flows withChangesSince(long time) {
    return new Flows(stage, views, transfer, floor, truncation, reading, time);
  }

  Flows after(Flows drained) {
    List<SourcePosition> raised =
        SourcePosition.furthest(drained.floor, Objects.requireNonNull(drained.transfer).cut());
    return new Flows(
        stage, views, transfer, raised, drained.truncation, drained.reading, drained.changesSince);
  }

  /** For a source whose settings have changed, and which goes on from where it is. */
  public Flows revised() {
    Reading now = readingOrFirst();
    return with(new Reading(now.revision() + 1, now.startedAt(), now.backlog(), now.rereads()));
  }

  public Flows withoutBacklog() {
    Reading now = readingOrFirst();
    return with(new Reading(now.revision(), now.startedAt(), List.of(), now.rereads()));
  }

  /** Once its backlog is read, a pass only meets new records. */
  public Flows withoutFinishedRereading() {
    Reading now = readingOrFirst();
    return now.backlog().isEmpty()
        ? with(new Reading(now.revision(), now.startedAt(), List.of(), false))
        : this;
  }

  /** Begins a new pass at the present revision. */
  public Flows startedAt(SourceStart start) {
    int revision = readingOrFirst().revision();
    Reading pass = new Reading(revision, revision, List.of(), false);
    UnaryOperator<List<SourcePosition>> ofPass =
        positions ->
            positions.stream()
                .map(
                    each ->
                        new SourcePosition(
                            pass.idOf(each.topicId()), each.partition(), each.offset()))
                .toList();
    return new Flows(
            stage,
            views,
            transfer,
            ofPass.apply(start.from()),
            start.truncation(),
            reading,
            changesSince)
        .with(
            new Reading(
                revision,
                revision,
                ofPass.apply(start.backlog()),
                revision > 0 && !start.backlog().isEmpty()));
  }

  private Flows with(Reading changed) {
    return new Flows(
        stage,
        views,
        transfer,
        floor,
        truncation,
        changed.equals(Reading.FIRST) ? null : changed,
        changesSince);
  }
}
