package dev.sheaf.topology.advice;

import static java.util.Objects.requireNonNull;

import dev.sheaf.engine.Refusal;
import dev.sheaf.engine.limit.Pace;
import dev.sheaf.engine.route.ShardKey;
import dev.sheaf.engine.scan.ShardSnapshot;
import dev.sheaf.engine.store.Entries;
import dev.sheaf.engine.store.KeyValues;
import dev.sheaf.engine.value.Key;
import dev.sheaf.topology.store.Size;
import dev.sheaf.topology.traffic.KeyCount;
import dev.sheaf.topology.traffic.Meter;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;
import org.apache.datasketches.frequencies.ErrorType;
import org.apache.datasketches.frequencies.ItemsSketch;
import org.apache.datasketches.theta.UpdateSketch;
import org.bson.BsonDocument;
import org.jspecify.annotations.Nullable;

/** Makes one shard's {@link Profile}, in one pass over its documents and in bounded memory. */
final class Profiler {
  /** A key's count is short by at most 0.2% of the shard's documents. */
  private static final int SKETCH_SIZE = 2048;

  private static final int SAMPLE_SIZE = 256;
  private final KeyValues store;
  private final ShardKey candidate;
  private final long stride;
  private final UpdateSketch distinct = Distinct.newSketch();
  private final ItemsSketch<Seen> common = new ItemsSketch<>(SKETCH_SIZE);
  private final List<KeyPoint> sample = new ArrayList<>();
  private long documents;
  private long misfits;
  private @Nullable String misfit;

  /** A chunk key, and a document from which its real values can be read at the end. */
  private record Seen(Key chunkKey, byte[] storedKey) {
    @Override
    public boolean equals(@Nullable Object other) {
      return other instanceof Seen seen && chunkKey.equals(seen.chunkKey);
    }

    @Override
    public int hashCode() {
      return chunkKey.hashCode();
    }
  }

  private Profiler(KeyValues store, Question question) {
    this.store = store;
    this.candidate = question.candidate();
    this.stride = 1 + Size.held(store, question.subject().collection()).documents() / SAMPLE_SIZE;
  }

  static Profile profile(ShardSnapshot snapshot, Question question, Pace pace, Meter meter) {
    Profiler profiler = new Profiler(snapshot.store(), question);
    question.walk(snapshot, pace, profiler::add);
    return profiler.finish(meter);
  }

  private void add(Entries entry) {
    byte[] document = entry.value();
    try {
      Key chunkKey = ShortKeys.of(candidate, document);
      distinct.update(chunkKey.bytes());
      common.update(new Seen(chunkKey, entry.key()));
      if (documents % stride == 0) KeyPoint.of(candidate, document).ifPresent(sample::add);
    } catch (Refusal refusal) {
      misfits++;
      misfit = refusal.detail();
    }
    documents++;
  }

  private Profile finish(Meter meter) {
    List<KeyCount> counts =
        Arrays.stream(common.getFrequentItems(ErrorType.NO_FALSE_NEGATIVES))
            .limit(Profile.COMMON_KEYS)
            .map(row -> new KeyCount(valuesOf(row.getItem()), row.getLowerBound()))
            .toList();
    List<KeyPoint> arrivals = meter.arrivals().stream().flatMap(this::pointAt).toList();
    return new Profile(
        documents,
        misfits,
        misfit,
        Distinct.of(distinct),
        counts,
        Courses.of(arrivals, sample),
        meter.targetedBy(candidate),
        meter.changesTo(candidate));
  }

  private BsonDocument valuesOf(Seen seen) {
    return ShortKeys.valuesOf(candidate, requireNonNull(store.get(seen.storedKey())));
  }

  /** None if the document has since gone, or does not fit. */
  private Stream<KeyPoint> pointAt(byte[] storedKey) {
    return Stream.ofNullable(store.get(storedKey))
        .flatMap(it -> KeyPoint.of(candidate, it).stream());
  }
}
