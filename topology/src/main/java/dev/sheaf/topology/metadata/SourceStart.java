package dev.sheaf.topology.metadata;

import java.util.List;
import java.util.Objects;
import org.bson.codecs.pojo.annotations.BsonProperty;
import org.jspecify.annotations.Nullable;

/**
 * Where a source begins to read its topic: when it is new, rewound or restored.
 *
 * @param from a partition that is not listed is read from its beginning
 * @param backlog the ends of the partitions that have records to catch up on
 * @param truncation the last truncation of the table, as a backup noted it
 * @param firstRules whether a backup's source had the rules of the first {@link FormatLevel}
 */
public record SourceStart(
    @BsonProperty("from") List<SourcePosition> from,
    @BsonProperty("backlog") List<SourcePosition> backlog,
    @BsonProperty("truncation") @Nullable TableTruncation truncation,
    @BsonProperty("firstRules") boolean firstRules) {
  public static final SourceStart BEGINNING = new SourceStart(List.of(), List.of(), null, false);

  /** Where a source goes on that has been drained to its floor. */
  public static SourceStart after(CollectionEntry drained) {
    List<SourcePosition> from =
        drained.flows().floor().stream()
            .filter(each -> drained.reading().owns(each.topicId()))
            .map(
                each ->
                    new SourcePosition(
                        Flows.Reading.topicIdOf(each.topicId()), each.partition(), each.offset()))
            .toList();
    return new SourceStart(
        from,
        List.of(),
        drained.flows().truncation(),
        !Objects.requireNonNull(drained.source()).hasRules());
  }
}
