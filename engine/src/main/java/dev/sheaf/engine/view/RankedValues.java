package dev.sheaf.engine.view;

import dev.sheaf.engine.value.Documents;
import dev.sheaf.engine.value.KeyBuilder;
import dev.sheaf.engine.vector.SinkValues;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import org.bson.BsonArray;
import org.bson.BsonBinary;
import org.bson.BsonNull;
import org.bson.BsonValue;

/**
 * A {@code $top} or {@code $bottom}, or one of their N forms, from which any value can be removed
 * again. A member is a row's rank, its value, and the rank's length.
 *
 * @param count how many to give as an array, or zero for the one best by itself
 */
record RankedValues(MemberCounts members, boolean isBottom, long count)
    implements ReversibleAccumulator {
  private static final byte[] NOTHING = {};

  /** What a row gives: its sort key and then its position, which breaks ties, and its value. */
  static BsonValue contribution(byte[] sortKey, byte[] position, BsonValue value) {
    return new BsonArray(
        List.of(new BsonBinary(new KeyBuilder().bytes(sortKey).bytes(position).build()), value));
  }

  @Override
  public void change(BsonValue contribution, int sign) {
    byte[] rank = contribution.asArray().get(0).asBinary().getData();
    KeyBuilder member = new KeyBuilder().bytes(rank);
    if (isBottom) member.invertFrom(0);
    members.change(
        member
            .bytes(SinkValues.encode(contribution.asArray().get(1)))
            .unsigned(rank.length, Integer.BYTES)
            .build(),
        sign);
  }

  @Override
  public BsonValue result() {
    List<BsonValue> best = new ArrayList<>();
    long wanted = Math.max(1, count);
    long[] bytes = {0};
    members.forEach(
        NOTHING,
        (member, copies) -> {
          int valueStart = ByteBuffer.wrap(member).getInt(member.length - Integer.BYTES);
          for (long left = copies; left > 0 && best.size() < wanted; left--) {
            if ((bytes[0] += member.length - valueStart) > 2L * Documents.MAX_BYTES) {
              throw ViewShape.tooLarge();
            }
            best.add(SinkValues.decode(member, valueStart));
          }
          return best.size() < wanted;
        });
    if (isBottom) Collections.reverse(best);
    return count > 0 ? new BsonArray(best) : best.stream().findFirst().orElse(BsonNull.VALUE);
  }

  @Override
  public byte[] save() {
    return NOTHING;
  }
}
