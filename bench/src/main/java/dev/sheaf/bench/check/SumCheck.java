package dev.sheaf.bench.check;

import dev.sheaf.bench.check.Violation.Kind;
import dev.sheaf.bench.history.Event.Count;
import dev.sheaf.bench.history.Event.Group;
import dev.sheaf.bench.history.Event.Totals;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.LongSummaryStatistics;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Consumer;

/** Counts and grouped views agree with what was written. */
record SumCheck(Timelines timelines, Consumer<Violation> report) {
  void check(Count count) {
    long certain = 0;
    long possible = 0;
    for (Timeline timeline : timelines.in(count.range()).values()) {
      List<List<Long>> states = timeline.statesDuring(count.span());
      if (states.stream().noneMatch(List::isEmpty)) certain++;
      if (!states.stream().allMatch(List::isEmpty)) possible++;
    }
    if (count.count() < certain || count.count() > possible) {
      Kind kind = count.count() < certain ? Kind.SHORT : Kind.DOUBLED;
      report.accept(new Violation(kind, count + " is not from " + certain + " to " + possible));
    }
  }

  void check(Totals totals) {
    Map<Long, LongSummaryStatistics> sums = new TreeMap<>();
    for (Timeline timeline : timelines.in(totals.range()).values()) {
      List<Long> log = timeline.state(timeline.oldest(totals.span()));
      if (log.isEmpty()) continue;
      long serial = log.get(log.size() - 1);
      sums.computeIfAbsent(serial % totals.divisor(), unused -> new LongSummaryStatistics())
          .accept(serial);
    }
    List<Group> expected = new ArrayList<>();
    sums.forEach(
        (key, sum) ->
            expected.add(new Group(key, sum.getCount(), sum.getSum(), sum.getMin(), sum.getMax())));
    List<Group> seen = totals.groups().stream().sorted(Comparator.comparing(Group::key)).toList();
    if (!seen.equals(expected)) {
      report.accept(
          new Violation(Logs.faultOf(seen, expected), totals + " should have " + expected));
    }
  }
}
