package dev.sheaf.bench.workload;

import java.util.List;

/** Data of some size for both Sheaf and DuckDB, and the queries on it. */
public interface QuerySuite {
  /** The data and its size, as the start of a sentence. */
  String describe();

  List<Corpus> corpora();

  /** DuckDB's SQL that makes the table, with a file of JSON lines as its one parameter. */
  String createTable(Corpus corpus);

  List<BroadQuery> queries();
}
