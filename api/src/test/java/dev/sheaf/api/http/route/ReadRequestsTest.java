package dev.sheaf.api.http.route;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.sheaf.engine.Refusal;
import dev.sheaf.engine.expression.QueryContext;
import dev.sheaf.engine.query.ReadOptions;
import dev.sheaf.engine.query.ReadRequest.FindRequest;
import dev.sheaf.engine.query.ReadRequest.LookupRequest;
import dev.sheaf.engine.query.SkipLimit;
import dev.sheaf.engine.scan.Hint;
import dev.sheaf.engine.value.Collation;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.bson.BsonArray;
import org.bson.BsonDocument;
import org.bson.BsonString;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ReadRequestsTest {
  private static final Map<String, Function<BsonDocument, Object>> READERS =
      Map.of(
          "find",
          ReadRequests::find,
          "aggregate",
          ReadRequests::aggregate,
          "count",
          ReadRequests::count,
          "distinct",
          ReadRequests::distinct);

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          find      | {order: {a: 1}}         | order
          find      | {filter: []}            | filter
          find      | {skip: -1}              | skip
          find      | {limit: 1.5}            | limit
          find      | {pageSize: 0}           | pageSize
          find      | {pageSize: 10001}       | pageSize
          find      | {timeoutMs: 0}          | timeoutMs
          find      | {consistency: 'strong'} | consistency
          find      | {maxLag: -1}            | maxLag
          find      | {explain: 1}            | explain
          find      | {cursor: 1}             | cursor
          count     | {sort: {a: 1}}          | sort
          distinct  | {}                      | field
          aggregate | {}                      | pipeline
          """)
  void aMistakeIsNamed(String route, String body, String named) {
    assertThatThrownBy(() -> READERS.get(route).apply(BsonDocument.parse(body)))
        .isInstanceOf(Refusal.class)
        .hasMessageContaining(named);
  }

  @Test
  void aFieldThatIsNullOrLeftOutHasItsDefault() {
    BsonDocument body = BsonDocument.parse("{cursor: null, limit: 0, sort: null}");
    var asked = ReadRequests.find(body);

    assertThat(asked.cursor()).isNull();
    assertThat(asked.request())
        .isEqualTo(
            new FindRequest(
                new BsonDocument(),
                new BsonDocument(),
                new BsonDocument(),
                SkipLimit.ALL,
                100,
                new ReadOptions(
                    30_000,
                    false,
                    false,
                    true,
                    false,
                    10_000,
                    null,
                    Hint.NONE,
                    new QueryContext(
                        Collation.SIMPLE,
                        new BsonDocument(),
                        asked.request().options().context().nowMillis()),
                    body)));
  }

  @Test
  void textInALookupIsJsonFirstAndThenAString() {
    LookupRequest lookup =
        ReadRequests.lookup(
            "7",
            Map.of("user", "a b", "maxLag", "{\"x\": 1}", "timeoutMs", "50", "after", "1.2"),
            List.of("user", "maxLag"));

    assertThat(lookup.id()).isEqualTo(BsonArray.parse("[7, '7']").getValues());
    assertThat(lookup.shardKey().get("user")).containsExactly(new BsonString("a b"));
    assertThat(lookup.shardKey().get("maxLag"))
        .as("a field of the key comes before an option")
        .startsWith(BsonDocument.parse("{x: 1}"));
    assertThat(lookup.options().timeoutMillis()).isEqualTo(50);
    assertThat(lookup.options().after()).isEqualTo("1.2");
  }

  @Test
  void aLookupNamesAnUnknownParameter() {
    assertThatThrownBy(() -> ReadRequests.lookup("7", Map.of("usr", "7"), List.of("user")))
        .hasMessageContainingAll("usr", "user");
  }
}
