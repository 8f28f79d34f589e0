package dev.sheaf.engine.query;

import static dev.sheaf.engine.Refusal.Kind.BAD_REQUEST;
import static dev.sheaf.engine.Refusal.Kind.BUSY;
import static dev.sheaf.engine.Refusal.Kind.GONE;
import static dev.sheaf.engine.query.QueryClient.ids;
import static dev.sheaf.engine.query.QueryClient.range;
import static dev.sheaf.engine.query.QueryClient.refused;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sheaf.engine.Refusal;
import dev.sheaf.engine.limit.MemorySpill;
import dev.sheaf.engine.value.Documents;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.bson.BsonDocument;
import org.bson.BsonInt32;
import org.bson.BsonString;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class HeldResultsTest {
  private static final ReadMeta META =
      new ReadMeta(
          ReadMeta.Routing.TARGETED,
          List.of(0),
          0,
          0,
          false,
          false,
          Optional.empty(),
          Optional.empty(),
          Optional.empty());

  private final MemorySpill spill = new MemorySpill();
  @AutoClose private final HeldResults results = new HeldResults(spill, () -> 0);

  @ParameterizedTest
  @ValueSource(ints = {10, 100_000})
  void onlyAnOffsetThatAPageGaveIsRead(int textLength) {
    long id = results.hold(resultOf(5, textLength), META);
    long next = results.read(id, 0, 2).next().orElseThrow();

    assertThat(ids(results.read(id, next, 10).page().documents())).isEqualTo(range(2, 5));
    for (long forged : new long[] {-1, 1, next - 1, next + 1, 10 * next, Long.MAX_VALUE}) {
      assertThat(refused(BAD_REQUEST, () -> results.read(id, forged, 2)).codeName())
          .isEqualTo("bad_cursor");
    }
    refused(GONE, () -> results.read(id + 1, 0, 2));
  }

  @Test
  void whenFullItDropsOnlyWhatWasReadToItsEnd() {
    List<Long> held = new ArrayList<>();
    Refusal busy =
        refused(
            BUSY,
            () -> {
              while (true) held.add(results.hold(resultOf(2, 0), META));
            });
    assertThat(busy.codeName()).isEqualTo("too_many_cursors");

    long finished = held.get(held.size() - 1);
    assertThat(results.read(finished, 0, 2).next()).isEmpty();
    results.hold(resultOf(2, 0), META);

    refused(GONE, () -> results.read(finished, 0, 2));
    assertThat(ids(results.read(held.get(0), 0, 1).page().documents())).containsExactly(0);
  }

  private HeldResult resultOf(int documents, int textLength) {
    HeldResult result = results.create();
    for (int id = 0; id < documents; id++) {
      BsonString text = new BsonString("x".repeat(textLength));
      result.add(
          Documents.bytesOf(new BsonDocument("_id", new BsonInt32(id)).append("text", text)));
    }
    return result;
  }
}
