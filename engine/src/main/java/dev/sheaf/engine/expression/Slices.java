package dev.sheaf.engine.expression;

import org.bson.BsonArray;

/** {@code $slice}, which expressions, projections and updates share. */
public final class Slices {
  private Slices() {}

  /** At most {@code limit} items from {@code skip} on, which counts from the end if negative. */
  public static BsonArray of(BsonArray array, long skip, long limit) {
    int from = position(array, skip);
    return new BsonArray(array.subList(from, from + (int) Math.min(limit, array.size() - from)));
  }

  /** The nearest place within the array, counting from the end if negative. */
  public static int position(BsonArray array, long position) {
    return (int)
        (position < 0 ? Math.max(0, array.size() + position) : Math.min(position, array.size()));
  }
}
