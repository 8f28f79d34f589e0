package dev.sheaf.engine.aggregate.sequence;

import dev.sheaf.engine.ErrorCode;
import dev.sheaf.engine.Refusal;
import dev.sheaf.engine.RowStream;
import dev.sheaf.engine.aggregate.stage.PipelineRow;
import dev.sheaf.engine.aggregate.stage.RowSequence;
import dev.sheaf.engine.expression.Arithmetic;
import dev.sheaf.engine.expression.Expression;
import dev.sheaf.engine.limit.Allowance;
import dev.sheaf.engine.limit.QueryLimits;
import dev.sheaf.engine.value.Collation;
import dev.sheaf.engine.value.Documents;
import dev.sheaf.engine.value.Excerpt;
import dev.sheaf.engine.value.FieldPath;
import dev.sheaf.engine.value.Values;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import org.bson.BsonDocument;
import org.bson.BsonInt32;
import org.bson.BsonNull;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;

/**
 * Cuts rows that are sorted by a value into about equal runs, as {@code $bucketAuto} does. Equal
 * values stay together.
 *
 * @param field holds an object with the {@link #VALUE}, and gets the bucket's {@code min} and
 *     {@code max} in its place
 */
public record AutoBuckets(
    FieldPath field, long buckets, @Nullable Granularity granularity, Collation collation)
    implements RowSequence {
  public static final String VALUE = "value";

  private static final int BUCKET_BYTES = 128;

  private static final class Bucket {
    BsonValue min;
    BsonValue max;
    long rows;

    Bucket(BsonValue first) {
      min = first;
      max = first;
    }
  }

  @Override
  public List<Expression> expressions() {
    return List.of(new Expression.FieldReference(field));
  }

  @Override
  public RowStream<PipelineRow> apply(
      RowStream<PipelineRow> rows, QueryLimits limits, Consumer<Runnable> closings) {
    Spool spool = Spool.of(rows, limits, closings);
    Allowance held = new Allowance(limits.memory());
    closings.accept(held::close);
    held.require(BUCKET_BYTES * Math.min(buckets, spool.count()), "$bucketAuto");
    List<Bucket> all =
        cut(
            spool.read().map(this::valueOf),
            Math.max(1, Math.round((double) spool.count() / buckets)));
    RowStream<PipelineRow> again = spool.read();
    return RowStream.of(all)
        .flatMap(
            bucket -> {
              BsonDocument bounds = new BsonDocument("min", bucket.min).append("max", bucket.max);
              return again
                  .limit(bucket.rows)
                  .map(
                      row ->
                          new PipelineRow(
                              row.position(), Documents.withPath(row.document(), field, bounds)));
            });
  }

  private List<Bucket> cut(RowStream<BsonValue> values, long evenRows) {
    List<Bucket> all = new ArrayList<>();
    BsonValue next = values.next();
    while (next != null) {
      Bucket bucket = new Bucket(next);
      for (;
          next != null && (bucket.rows < evenRows || all.size() == buckets - 1);
          next = values.next()) {
        take(bucket, next);
      }
      BsonValue limit = granularity == null ? bucket.max : granularity.above(bucket.max);
      for (;
          next != null
              && collation.compare(next, limit) < (granularity == null || isZero(limit) ? 1 : 0);
          next = values.next()) {
        take(bucket, next);
      }
      if (granularity == null) {
        if (next != null) bucket.max = next;
      } else {
        bucket.min = all.isEmpty() ? granularity.below(bucket.min) : all.get(all.size() - 1).max;
        bucket.max =
            next == null
                ? granularity.above(bucket.max)
                : isZero(limit) ? granularity.below(next) : limit;
      }
      all.add(bucket);
    }
    return all;
  }

  private static void take(Bucket bucket, BsonValue value) {
    bucket.max = value;
    bucket.rows++;
  }

  private static boolean isZero(BsonValue value) {
    return Values.equal(value, new BsonInt32(0));
  }

  private BsonValue valueOf(PipelineRow row) {
    BsonValue value = row.document().getDocument(field.toString()).get(VALUE, BsonNull.VALUE);
    if (granularity != null
        && !(Arithmetic.isNumber(value)
            && Values.isFinite(value)
            && Arithmetic.doubleOf(value) >= 0)) {
      throw new Refusal(
          ErrorCode.WRONG_TYPE,
          "With a granularity, $bucketAuto takes finite numbers that are not negative, but one value is %s."
              .formatted(Excerpt.of(value)));
    }
    return value;
  }
}
