package dev.sheaf.bench.check;

import dev.sheaf.bench.check.Violation.Kind;
import dev.sheaf.bench.history.Event;
import dev.sheaf.bench.history.Event.CaughtUp;
import dev.sheaf.bench.history.Event.Change;
import dev.sheaf.bench.history.Event.Count;
import dev.sheaf.bench.history.Event.Expired;
import dev.sheaf.bench.history.Event.Fault;
import dev.sheaf.bench.history.Event.Halt;
import dev.sheaf.bench.history.Event.Operation;
import dev.sheaf.bench.history.Event.Reached;
import dev.sheaf.bench.history.Event.Read;
import dev.sheaf.bench.history.Event.Setback;
import dev.sheaf.bench.history.Event.Totals;
import dev.sheaf.bench.history.Event.Write;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.stream.Collectors;

/** Finds every violation in a history. */
public final class Checker {
  /** No answer, too busy, a shard unavailable, a missed deadline. */
  private static final Set<Integer> STATUSES_OF_AN_OUTAGE = Set.of(0, 429, 503, 504);

  private final List<Event> history;
  private final List<Violation> violations = new ArrayList<>();

  public Checker(List<Event> history) {
    this.history = history;
    Timelines timelines = new Timelines(all(Write.class));
    new ReadCheck(timelines, violations::add).check(all(Read.class));
    SumCheck sums = new SumCheck(timelines, violations::add);
    all(Count.class).forEach(sums::check);
    all(Totals.class).forEach(sums::check);
    new ChangeCheck(timelines, violations::add).check(all(Change.class), all(CaughtUp.class));
    all(Reached.class).forEach(this::check);
    all(Setback.class).forEach(this::check);
    checkOperations();
    all(Halt.class).forEach(halt -> violations.add(new Violation(Kind.HALTED, halt.reason())));
  }

  public List<Violation> violations() {
    return violations;
  }

  /** How much there was to check, since a history of nothing has no violations either. */
  public String coverage() {
    return String.join(
        "\n",
        tally("Faults", Fault.class, Fault::kind),
        tally("Operations", Operation.class, each -> each.kind() + " " + each.state()),
        tally("Writes of documents", Write.class, Write::collection),
        tally("Finds", Read.class, each -> each.range().asked()),
        tally("Counts", Count.class, each -> each.range().asked()),
        tally("Reads of a grouped view", Totals.class, each -> each.range().asked()),
        tally("Change events", Change.class, Change::collection),
        tally(
            "Failed attempts",
            Setback.class,
            each -> each.status() == 0 ? "no answer" : "status " + each.status()));
  }

  private void check(Reached reached) {
    if (reached.answered() != reached.expected()) report(Kind.WRONG, reached);
  }

  private void check(Setback setback) {
    if (!STATUSES_OF_AN_OUTAGE.contains(setback.status())) report(Kind.ERROR, setback);
  }

  /** An operation may fail only behind a twin, and a find's cursor expire only by a reshard. */
  private void checkOperations() {
    Map<String, Long> firstReshard = new HashMap<>();
    Set<String> mayHaveTwin = new HashSet<>();
    for (Operation operation : all(Operation.class)) {
      String collection = operation.collection();
      boolean excused = mayHaveTwin.remove(collection) || operation.repeated();
      if (!excused && Set.of("failed", "refused").contains(operation.state())) {
        report(Kind.ERROR, operation);
      }
      if (operation.repeated()) mayHaveTwin.add(collection);
      if (operation.kind().equals("reshard")) {
        firstReshard.putIfAbsent(collection, operation.span().start());
      }
    }
    for (Expired expired : all(Expired.class)) {
      if (expired.span().end() < firstReshard.getOrDefault(expired.collection(), Event.NEVER)) {
        report(Kind.ERROR, expired);
      }
    }
  }

  private void report(Kind kind, Event evidence) {
    violations.add(new Violation(kind, evidence.toString()));
  }

  private <T extends Event> String tally(String title, Class<T> kind, Function<T, String> label) {
    List<T> events = all(kind);
    Map<String, Long> counts =
        events.stream().collect(Collectors.groupingBy(label, TreeMap::new, Collectors.counting()));
    return title + ": " + events.size() + " " + counts;
  }

  private <T extends Event> List<T> all(Class<T> kind) {
    return history.stream().filter(kind::isInstance).map(kind::cast).toList();
  }
}
