package dev.sheaf.bench.cli;

import dev.sheaf.bench.BenchFailure;
import dev.sheaf.bench.workload.QuerySuite;
import dev.sheaf.bench.workload.Tpch;
import org.bson.BsonDouble;
import org.bson.BsonElement;
import org.bson.BsonNumber;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
    name = "tpch",
    description =
        "Times Sheaf and DuckDB on TPC-H's 22 questions, and fails if their answers differ.",
    sortOptions = false,
    usageHelpAutoWidth = true)
final class TpchCommand extends SuiteCommand {
  @Option(
      names = "--scale",
      description = "1 is about six million line items (default: ${DEFAULT-VALUE}).")
  double scale = 0.2;

  @Override
  BsonElement size() {
    if (!Double.isFinite(scale) || scale < Tpch.MIN_SCALE) {
      throw new BenchFailure("--scale must be at least " + Tpch.MIN_SCALE);
    }
    return new BsonElement("scale", new BsonDouble(scale));
  }

  @Override
  QuerySuite suiteOf(BsonNumber size) {
    return new Tpch(size.doubleValue());
  }
}
