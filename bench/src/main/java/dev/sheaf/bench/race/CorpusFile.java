package dev.sheaf.bench.race;

import dev.sheaf.bench.client.SheafClient;
import dev.sheaf.bench.server.Scratch;
import dev.sheaf.bench.workload.Corpus;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.stream.Stream;

/** A corpus as JSON lines, so that it is generated once for both engines. */
record CorpusFile(Corpus corpus, Path path) {
  static CorpusFile write(Corpus corpus, Scratch scratch) throws IOException {
    System.err.println("Generating the " + corpus.collection());
    Path path = scratch.path(corpus.collection() + ".jsonl");
    JsonLines.write(path, corpus.documents().get());
    return new CorpusFile(corpus, path);
  }

  void copyTo(DuckDbConnection duckDb, String createTable) throws SQLException {
    System.err.println("DuckDB: loading the " + corpus.collection());
    duckDb.load(createTable, path);
    // Only a checkpoint is sure to compress the table, as a later run would find it.
    duckDb.execute("CHECKPOINT");
  }

  /** Loads Sheaf, and deletes the file. */
  void moveTo(SheafClient client, String kafka) throws IOException {
    try (Stream<String> lines = Files.lines(path)) {
      CorpusLoader.load(client, kafka, corpus, lines.iterator());
    }
    Files.delete(path);
  }
}
