package dev.sheaf.api.console;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sheaf.engine.ErrorCode;
import dev.sheaf.engine.Refusal;
import dev.sheaf.engine.aggregate.Pipeline;
import dev.sheaf.engine.json.JsonReader;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.bson.BsonArray;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/**
 * The editor offers exactly the operators that the engine takes. Its parsers keep no list, so each
 * name that occurs in the engine's sources is tried in each place.
 */
class ConsoleOperatorsTest {
  private static final Path LISTS =
      Path.of("src/main/resources/dev/sheaf/web/console/operators.js");
  private static final Pattern OPERATOR = Pattern.compile("\\$[a-z][A-Za-z0-9]*");

  /** In a filter these are the fields of a DBRef. */
  private static final Set<String> NOT_OPERATORS = Set.of("$ref", "$id", "$db");

  private static final Set<String> CANDIDATES = new TreeSet<>();

  @BeforeAll
  static void findCandidates() throws IOException {
    try (Stream<Path> files = Files.walk(Path.of("../engine/src/main/java"))) {
      for (Path file : files.filter(Files::isRegularFile).toList()) {
        CANDIDATES.addAll(operatorsIn(Files.readString(file, UTF_8)));
      }
    }
    CANDIDATES.addAll(operatorsIn(Files.readString(LISTS, UTF_8)));
    CANDIDATES.removeAll(NOT_OPERATORS);
  }

  @ParameterizedTest(name = "{0}")
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          STAGES           | {"%s": {}}
          CLAUSES          | {"$match": {"%s": {}}}
          CONDITIONS       | {"$match": {"a": {"%s": {}}}}
          ACCUMULATORS     | {"$group": {"_id": 1, "a": {"%s": {}}}}
          WINDOW_FUNCTIONS | {"$setWindowFields": {"sortBy": {"a": 1}, "output": {"b": {"%s": {}}}}}
          EXPRESSIONS      | {"$set": {"a": {"%s": {}}}}
          """)
  void eachListIsWhatTheEngineTakesInItsPlace(String list, String stage) throws IOException {
    String source = Files.readString(LISTS, UTF_8);
    int start = source.indexOf("export const " + list + " =");

    assertThat(operatorsIn(source.substring(start, source.indexOf(';', start))))
        .containsExactlyInAnyOrderElementsOf(
            CANDIDATES.stream().filter(name -> isKnown(stage.formatted(name))).toList());
  }

  private static List<String> operatorsIn(String text) {
    return OPERATOR.matcher(text).results().map(MatchResult::group).toList();
  }

  /** A complaint about its argument also shows that the engine knows the operator. */
  private static boolean isKnown(String stage) {
    BsonArray pipeline;
    try {
      pipeline = JsonReader.value("[%s]".formatted(stage).getBytes(UTF_8)).asArray();
    } catch (Refusal extendedJson) {
      return false;
    }
    try {
      Pipeline.parse(pipeline);
      return true;
    } catch (Refusal refusal) {
      return refusal.code() != ErrorCode.UNKNOWN_OPERATOR
          && refusal.code() != ErrorCode.UNKNOWN_STAGE;
    }
  }
}
