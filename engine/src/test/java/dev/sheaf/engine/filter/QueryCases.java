package dev.sheaf.engine.filter;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.DynamicTest.dynamicTest;

import dev.sheaf.engine.Refusal;
import java.io.IOException;
import java.io.InputStream;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.function.BiFunction;
import org.bson.BsonArray;
import org.bson.BsonDocument;
import org.bson.BsonValue;
import org.junit.jupiter.api.DynamicTest;

/** Reads a file of queries, each with its documents and its answer or its refusal. */
public final class QueryCases {
  private QueryCases() {}

  public static List<DynamicTest> read(
      Class<?> owner,
      String file,
      BiFunction<List<BsonDocument>, String, List<? extends BsonValue>> answer)
      throws IOException {
    List<DynamicTest> tests = new ArrayList<>();
    List<BsonDocument> latest = List.of();
    for (String line : linesOf(owner, file)) {
      if (line.startsWith("on ")) {
        latest =
            BsonArray.parse("[" + line.substring(3) + "]").stream()
                .map(BsonValue::asDocument)
                .toList();
        continue;
      }
      List<BsonDocument> documents = latest;
      String[] sides = line.split(" (=>|!!) ", 2);
      tests.add(
          dynamicTest(
              sides[0],
              () -> {
                if (line.contains(" => ")) {
                  assertThat(new BsonArray(answer.apply(documents, sides[0])))
                      .as(line)
                      .isEqualTo(BsonArray.parse(sides[1]));
                } else {
                  assertThatThrownBy(() -> answer.apply(documents, sides[0]), line)
                      .isInstanceOf(Refusal.class)
                      .hasMessageContaining(sides[1]);
                }
              }));
    }
    return tests;
  }

  /** An indented line continues the one before it. */
  private static List<String> linesOf(Class<?> owner, String file) throws IOException {
    try (InputStream in = Objects.requireNonNull(owner.getResourceAsStream(file))) {
      return new String(in.readAllBytes(), UTF_8)
          .replaceAll("\\R +", " ")
          .lines()
          .filter(line -> !line.isBlank() && !line.startsWith("#"))
          .toList();
    }
  }
}
