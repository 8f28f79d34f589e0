package dev.sheaf.engine.column.table;

import dev.sheaf.engine.column.block.LongRange;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/**
 * Picks segments to write again, so that dead rows, small segments and mixed periods stay bounded.
 */
final class MergePolicy {
  /** So many segments that overlap in time are sorted into as many that do not. */
  private static final int SORTED_TOGETHER = 8;

  private MergePolicy() {}

  /**
   * Neighbours that fit one segment, or none. One that is mostly dead is always due, so the files
   * stay under twice their live rows. Small ones merge only with their like, so a row is merged
   * only a few times.
   */
  static List<LiveBlock> dueForMerging(List<LiveBlock> segments, BlockSize size) {
    for (int last = segments.size() - 1; last >= 0; last--) {
      boolean isWorn = segments.get(last).isMostlyDead();
      double fill = segments.get(last).fill(size);
      int first = last;
      while (first > 0 && 2 * fill < 1) {
        double before = segments.get(first - 1).fill(size);
        if (2 * before >= 1 || before > 2 * fill) break;
        fill += before;
        first--;
      }
      if (first < last || isWorn) return segments.subList(first, last + 1);
    }
    return List.of();
  }

  /**
   * Segments that span about as many periods and share one of them, or none. Sorting their rows by
   * period shrinks the sum of their spans, so it comes to an end.
   */
  static List<LiveBlock> dueForSorting(List<LiveBlock> segments) {
    Map<Integer, List<LiveBlock>> byWidth = new TreeMap<>();
    for (LiveBlock segment : segments) {
      LongRange periods = periodsOf(segment);
      if (periods.low() >= periods.high()) continue;
      byWidth
          .computeIfAbsent(
              Long.numberOfLeadingZeros(periods.high() - periods.low()), width -> new ArrayList<>())
          .add(segment);
    }
    for (List<LiveBlock> alike : byWidth.values()) {
      alike.sort(Comparator.comparingLong(segment -> periodsOf(segment).low()));
      List<LiveBlock> open = new ArrayList<>();
      for (LiveBlock segment : alike) {
        open.removeIf(earlier -> periodsOf(earlier).high() <= periodsOf(segment).low());
        open.add(segment);
        if (open.size() == SORTED_TOGETHER) return open;
      }
    }
    return List.of();
  }

  private static LongRange periodsOf(LiveBlock segment) {
    return segment.block().facts().periods();
  }
}
