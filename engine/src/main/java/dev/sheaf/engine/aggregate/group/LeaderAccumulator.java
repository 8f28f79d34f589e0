package dev.sheaf.engine.aggregate.group;

import dev.sheaf.engine.vector.ByteReader;
import dev.sheaf.engine.vector.ByteSink;
import dev.sheaf.engine.vector.Vector;
import java.util.Map;

/** {@code $first}, {@code $last}, {@code $top} and {@code $bottom}: the value of one row. */
final class LeaderAccumulator implements Accumulator {
  private final Leaders leaders;

  /** Of the outputs that share the leaders, the first keeps them up, before the others look. */
  private final boolean keepsLeaders;

  private final ValueSlots values = new ValueSlots();

  LeaderAccumulator(Leaders.Contest contest, Map<Leaders.Contest, Leaders> shared) {
    keepsLeaders = !shared.containsKey(contest);
    leaders = shared.computeIfAbsent(contest, first -> new Leaders(contest.takesLast()));
  }

  @Override
  public void grow(int capacity) {
    if (keepsLeaders) leaders.grow(capacity);
    values.grow(capacity);
  }

  @Override
  public void add(GroupIds groups, GroupInputs.OutputInput input) {
    if (keepsLeaders) leaders.add(groups, input.ranks());
    if (input.values().kind() != Vector.UNKNOWN) {
      takeWinners(groups, input.values());
      return;
    }
    for (int i = 0; i < leaders.winnerCount(); i++) {
      values.set(groups.ids()[leaders.winner(i)], input.byRow(leaders.winner(i)), 0);
    }
  }

  @Override
  public void write(GroupIds groups, ByteSink out) {
    if (keepsLeaders) leaders.write(groups, out);
    values.write(groups, out);
  }

  @Override
  public void merge(GroupIds groups, ByteReader in) {
    if (keepsLeaders) leaders.merge(groups, in);
    takeWinners(groups, values.read(groups.count(), in));
  }

  @Override
  public void finish(GroupIds groups, Vector out) {
    values.get(groups.ids(), groups.count(), out);
  }

  @Override
  public long bytes() {
    return values.bytes() + (keepsLeaders ? leaders.bytes() : 0);
  }

  private void takeWinners(GroupIds groups, Vector given) {
    for (int i = 0; i < leaders.winnerCount(); i++) {
      values.set(groups.ids()[leaders.winner(i)], given, leaders.winner(i));
    }
  }
}
