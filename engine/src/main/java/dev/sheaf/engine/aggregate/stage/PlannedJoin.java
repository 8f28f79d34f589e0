package dev.sheaf.engine.aggregate.stage;

import dev.sheaf.engine.value.FieldPath;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A join, with what each side has to bring to it and where they meet.
 *
 * @param reason why they meet there, as a sentence for {@code explain}
 */
public record PlannedJoin(
    JoinStage join, RowLayout outer, RowLayout foreign, JoinSite site, String reason)
    implements Stage {
  /**
   * What travels of each row.
   *
   * @param fields top-level fields, or null for the whole document
   * @param positions whether the rows' order matters later
   */
  public record RowLayout(@Nullable List<String> fields, boolean positions) {
    public static final RowLayout DOCUMENTS = new RowLayout(null, false);
  }

  public sealed interface JoinSite {}

  /** Each shard has the foreign documents that its own can match, as of these rekey rounds. */
  public record CoLocated(int collection, List<Long> rounds) implements JoinSite {}

  /** The router has read the foreign rows, and sends them along as chunks. */
  public record Broadcast(List<byte[]> chunks) implements JoinSite {}

  /**
   * The outer rows leave their fragment first. How they are joined then depends on how many they
   * are.
   */
  public record Exchanged() implements JoinSite {}

  public PlannedJoin at(JoinSite other, String why) {
    return new PlannedJoin(join, outer, foreign, other, why);
  }

  @Override
  public boolean preserves(FieldPath path) {
    return join.preserves(path);
  }
}
