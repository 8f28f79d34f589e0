package dev.sheaf.engine.aggregate.sequence;

import dev.sheaf.engine.ErrorCode;
import dev.sheaf.engine.Refusal;
import dev.sheaf.engine.expression.Arithmetic;
import dev.sheaf.engine.expression.Expression;
import dev.sheaf.engine.sort.SortOrder;
import dev.sheaf.engine.value.Excerpt;
import dev.sheaf.engine.value.FieldPath;
import dev.sheaf.engine.value.Values;
import java.util.List;
import java.util.Objects;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import org.bson.BsonInt32;
import org.bson.BsonNull;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;

/** The window functions that take no window, and go by a row's place in its partition. */
final class RowFunctions {
  private RowFunctions() {}

  static WindowFunction rank(String operator, Expression field, SortOrder sortBy) {
    return new WindowFunction(
        List.of(field),
        partition -> {
          IntFunction<BsonValue> values = partition.of(field);
          int[] rank = {0};
          return row -> {
            boolean ties =
                row > 0
                    && !operator.equals("$documentNumber")
                    && sortBy.collation().compare(values.apply(row), values.apply(row - 1)) == 0;
            if (!ties) rank[0] = operator.equals("$denseRank") ? rank[0] + 1 : row + 1;
            return new BsonInt32(rank[0]);
          };
        });
  }

  static WindowFunction shifted(Expression output, long by, BsonValue otherwise) {
    return new WindowFunction(
        List.of(output),
        partition -> {
          List<@Nullable BsonValue> values = partition.raw(output);
          return row ->
              row + by >= 0 && row + by < partition.size()
                  ? Objects.requireNonNullElse(values.get((int) (row + by)), otherwise)
                  : otherwise;
        });
  }

  static WindowFunction lastObserved(Expression input) {
    return new WindowFunction(
        List.of(input),
        partition -> {
          IntFunction<BsonValue> values = partition.of(input);
          BsonValue[] last = {BsonNull.VALUE};
          return row -> {
            if (!values.apply(row).isNull()) last[0] = values.apply(row);
            return last[0];
          };
        });
  }

  static WindowFunction smoothed(Expression input, BsonValue alpha) {
    return new WindowFunction(
        List.of(input),
        partition -> {
          IntFunction<BsonValue> values = partition.of(input);
          BsonValue[] average = {BsonNull.VALUE};
          return row -> {
            BsonValue value = values.apply(row);
            if (!Arithmetic.isNumber(value)) return average[0];
            average[0] =
                average[0].isNull()
                    ? Arithmetic.divide(value, new BsonInt32(1))
                    : Arithmetic.add(
                        Arithmetic.multiply(value, alpha),
                        Arithmetic.multiply(
                            average[0], Arithmetic.subtract(new BsonInt32(1), alpha)));
            return average[0];
          };
        });
  }

  /** {@code $linearFill}: a null between two numbers becomes the point on the line through them. */
  static WindowFunction interpolated(Expression input, Expression field) {
    return new WindowFunction(
        List.of(input, field),
        partition -> {
          IntFunction<BsonValue> ys = partition.of(input);
          IntFunction<BsonValue> xs = row -> placeOf(partition.of(field), row);
          int[] known = {-1, 0};
          return row -> {
            BsonValue x = xs.apply(row);
            if (!ys.apply(row).isNull()) {
              known[0] = row;
              return number(ys.apply(row));
            }
            while (known[1] < partition.size()
                && (known[1] <= row || ys.apply(known[1]).isNull())) {
              known[1]++;
            }
            if (known[0] < 0 || known[1] == partition.size()) return BsonNull.VALUE;
            BsonValue slope =
                Arithmetic.divide(
                    Arithmetic.subtract(number(ys.apply(known[1])), ys.apply(known[0])),
                    Arithmetic.subtract(xs.apply(known[1]), xs.apply(known[0])));
            return Arithmetic.add(
                ys.apply(known[0]),
                Arithmetic.multiply(Arithmetic.subtract(x, xs.apply(known[0])), slope));
          };
        });
  }

  /** An object of the top-level fields that a sort reads. */
  static Expression fieldsOf(SortOrder order) {
    List<String> names =
        order.fields().stream().map(field -> field.path().part(0)).distinct().toList();
    return new Expression.ObjectOf(
        names,
        names.stream()
            .<Expression>map(name -> new Expression.FieldReference(FieldPath.parse(name)))
            .toList());
  }

  static List<byte[]> keysOf(
      WindowFunction.PartitionValues partition, Expression fields, SortOrder order) {
    return IntStream.range(0, partition.size())
        .mapToObj(partition.of(fields))
        .map(row -> order.keyOf(row.asDocument()))
        .toList();
  }

  private static BsonValue placeOf(IntFunction<BsonValue> sorted, int row) {
    BsonValue value = sorted.apply(row);
    BsonValue before = row == 0 ? value : sorted.apply(row - 1);
    if (!(value.isDateTime() || Arithmetic.isNumber(value))
        || Values.rankOf(before) != Values.rankOf(value)
        || (row > 0 && Values.equal(before, value))) {
      throw new Refusal(
          ErrorCode.WRONG_TYPE,
          "A linear fill sorts by numbers or by dates, with none repeated in a partition, but one document has %s."
              .formatted(Excerpt.of(value)));
    }
    return value.isDateTime() ? Curve.millisOf(value) : value;
  }

  private static BsonValue number(BsonValue value) {
    if (Arithmetic.isNumber(value)) return value;
    throw new Refusal(
        ErrorCode.WRONG_TYPE,
        "A linear fill takes numbers and nulls, but one document has %s."
            .formatted(Excerpt.of(value)));
  }
}
