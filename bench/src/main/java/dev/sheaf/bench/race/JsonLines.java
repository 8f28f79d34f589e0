package dev.sheaf.bench.race;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedWriter;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.OutputStreamWriter;
import java.io.Writer;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.stream.Stream;
import org.bson.BsonDocument;

/** Writes generated documents to a file, one on each line. */
final class JsonLines {
  private static final int BATCH_DOCUMENTS = 10_000;

  private JsonLines() {}

  static void write(Path file, Stream<BsonDocument> documents) throws IOException {
    try (FileOutputStream bytes = new FileOutputStream(file.toFile());
        Writer lines = new BufferedWriter(new OutputStreamWriter(bytes, UTF_8))) {
      Iterator<BsonDocument> rest = documents.iterator();
      while (rest.hasNext()) {
        List<String> batch = nextBatch(rest).parallelStream().map(BsonDocument::toJson).toList();
        for (String line : batch) lines.append(line).append('\n');
      }
      lines.flush();
      // Otherwise the kernel would be writing it out while queries are timed.
      bytes.getFD().sync();
    }
  }

  static List<BsonDocument> nextBatch(Iterator<BsonDocument> documents) {
    List<BsonDocument> batch = new ArrayList<>();
    while (documents.hasNext() && batch.size() < BATCH_DOCUMENTS) batch.add(documents.next());
    return batch;
  }
}
