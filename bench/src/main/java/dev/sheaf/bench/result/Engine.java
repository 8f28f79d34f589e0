package dev.sheaf.bench.result;

/** What the benchmark can time. */
public enum Engine {
  SHEAF("Sheaf"),
  SHARDED("MongoDB, 3 shards"),
  MONGOD("One mongod"),
  DUCKDB("DuckDB");

  private final String title;

  Engine(String title) {
    this.title = title;
  }

  public String title() {
    return title;
  }
}
