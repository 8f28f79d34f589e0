package dev.sheaf.bench.race;

import static dev.sheaf.bench.result.ResultsReport.number;

import dev.sheaf.bench.BenchFailure;
import dev.sheaf.bench.client.Answer;
import dev.sheaf.bench.client.Likeness;
import dev.sheaf.bench.client.SheafClient;
import dev.sheaf.bench.race.EngineTurn.TimedRequest;
import dev.sheaf.bench.race.Timing.TimedRuns;
import dev.sheaf.bench.result.Markdown;
import dev.sheaf.bench.server.Scratch;
import dev.sheaf.bench.server.SheafCluster;
import dev.sheaf.bench.workload.BroadQuery;
import dev.sheaf.bench.workload.BroadWorkload;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.function.LongFunction;
import java.util.stream.LongStream;
import org.bson.json.JsonMode;

/**
 * Measures the router's share of the work in a query with a group for nearly every document, as a
 * cluster grows. The share shows whether merging scales out even where instances share their cores,
 * and so cannot get faster.
 */
public final class Merging {
  private static final int MAX_INSTANCES = 4;
  private static final String QUERY = "invoices.largest_orders";
  private static final List<String> HEADING =
      List.of(
          "Instances",
          "The router's share of CPU time",
          "An even share",
          "The router's CPU, ms a query",
          "All instances' CPU, ms a query",
          "Median latency, ms");

  private final BroadWorkload workload;
  private final BroadQuery query;
  private final int rows;
  private final long seed;
  private final Timing timing;
  private final List<Answer> firstAnswers = new ArrayList<>();

  public Merging(int rows, long seed, Timing timing) {
    this.rows = rows;
    this.seed = seed;
    this.timing = timing;
    workload = new BroadWorkload(rows, seed);
    query =
        workload.queries().stream()
            .filter(each -> each.name().equals(QUERY))
            .findFirst()
            .orElseThrow();
  }

  /** Loads one instance, adds the others one by one, and prints the report. */
  public void run(Scratch scratch, String heap) throws IOException {
    CorpusFile file = CorpusFile.write(workload.invoices(), scratch);
    SheafCluster cluster = SheafCluster.start(scratch, 1, heap);
    List<List<String>> table = new ArrayList<>();
    // The client knows only the first instance, which therefore routes every request.
    try (SheafClient router = new SheafClient(cluster.urls(), JsonMode.RELAXED)) {
      file.moveTo(router, cluster.kafka());
      table.add(measure(cluster, router, scratch));
      while (cluster.instances().size() < MAX_INSTANCES) {
        cluster = cluster.withOneMore(scratch, heap);
        table.add(measure(cluster, router, scratch));
      }
    }
    System.out.printf(
        Locale.ROOT,
        "%s on %,d documents (seed %d) and %d cores. Every size of cluster gave the same"
            + " answers.%n%n",
        QUERY,
        rows,
        seed,
        Runtime.getRuntime().availableProcessors());
    System.out.print(Markdown.table(HEADING, 0, table));
  }

  private List<String> measure(SheafCluster cluster, SheafClient router, Scratch scratch) {
    System.err.println(cluster.describe());
    LongFunction<TimedRequest> requests = TimedRequest.numbered(query, seed, router);
    requests.apply(Timing.FIRST_REQUEST).send();
    timing.warmUp(requests, Integer.MAX_VALUE);
    // A new instance's compiling and compacting would make the router's share look smaller.
    scratch.settle();

    long[] before = cpuMillis(cluster);
    TimedRuns timed = timing.time(requests);
    long[] after = cpuMillis(cluster);
    compare(timed.answers());

    double routerMillis = (double) after[0] - before[0];
    double allMillis = (double) LongStream.of(after).sum() - LongStream.of(before).sum();
    List<String> row =
        List.of(
            Integer.toString(after.length),
            number(100 * routerMillis / allMillis) + "%",
            number(100.0 / after.length) + "%",
            number(routerMillis / timed.millis().count()),
            number(allMillis / timed.millis().count()),
            number(timed.millis().median()));
    System.err.printf("The router's share is %s, and the median %s ms%n", row.get(1), row.get(5));
    return row;
  }

  private void compare(List<Answer> answers) {
    if (firstAnswers.isEmpty()) firstAnswers.addAll(answers);
    for (int i = 0; i < answers.size(); i++) {
      if (!Likeness.STRICT.sameInOrder(firstAnswers.get(i).decode(), answers.get(i).decode())) {
        throw new BenchFailure(
            "The answer changed with the number of instances.%nFirst: %s%nNow: %s"
                .formatted(firstAnswers.get(i).decode(), answers.get(i).decode()));
      }
    }
  }

  private static long[] cpuMillis(SheafCluster cluster) {
    return cluster.instances().stream().mapToLong(each -> each.cpuTime().toMillis()).toArray();
  }
}
