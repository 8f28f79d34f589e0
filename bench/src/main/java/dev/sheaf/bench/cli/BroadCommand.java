package dev.sheaf.bench.cli;

import dev.sheaf.bench.BenchFailure;
import dev.sheaf.bench.workload.BroadWorkload;
import dev.sheaf.bench.workload.QuerySuite;
import org.bson.BsonElement;
import org.bson.BsonInt32;
import org.bson.BsonNumber;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
    name = "broad",
    description =
        "Times Sheaf and DuckDB on the queries of dashboards, reports and searches over support"
            + " tickets and invoices, and fails if their answers differ.",
    sortOptions = false,
    usageHelpAutoWidth = true)
final class BroadCommand extends SuiteCommand {
  @Option(names = "--rows", description = "In each collection (default: ${DEFAULT-VALUE}).")
  int rows = 1_000_000;

  @Override
  BsonElement size() {
    if (rows < 1) throw new BenchFailure("--rows must be above 0");
    return new BsonElement("rows", new BsonInt32(rows));
  }

  @Override
  QuerySuite suiteOf(BsonNumber size) {
    return new BroadWorkload(size.intValue(), seed);
  }
}
