package dev.sheaf.api.fuzz;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sheaf.engine.Refusal;
import dev.sheaf.engine.json.JsonBatch;
import dev.sheaf.engine.json.JsonCensus;
import dev.sheaf.engine.json.JsonReader;
import dev.sheaf.engine.json.JsonWriter;
import dev.sheaf.engine.json.Parsed;
import dev.sheaf.engine.value.Documents;
import java.util.List;
import org.bson.RawBsonDocument;

/** Any text is refused, or is read as documents that are written and read again without loss. */
public final class JsonTarget {
  private JsonTarget() {}

  public static void fuzzerTestOneInput(byte[] text) {
    long heap = new JsonCensus(text).heapForDocuments();
    long held = 0;
    for (Parsed item : itemsOf(text)) {
      if (item instanceof Parsed.Refused) continue;
      held += item.bson().length;
      byte[] written = JsonWriter.bytesOf(new RawBsonDocument(item.bson()));
      assertThat(JsonWriter.bytesOf(Documents.treeOf(item.bson()))).isEqualTo(written);
      assertThat(JsonWriter.bytesOf(JsonReader.request(written, Documents.MAX_BYTES)))
          .isEqualTo(written);
    }
    assertThat(held).isLessThanOrEqualTo(heap);
  }

  private static Iterable<Parsed> itemsOf(byte[] text) {
    try {
      return JsonBatch.read(text, Documents.MAX_BYTES);
    } catch (Refusal refusal) {
      return List.of();
    }
  }
}
