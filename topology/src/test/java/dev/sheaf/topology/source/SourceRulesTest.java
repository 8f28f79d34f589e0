package dev.sheaf.topology.source;

import static dev.sheaf.topology.source.TestRecords.json;
import static dev.sheaf.topology.source.TestRecords.read;
import static dev.sheaf.topology.source.TestRecords.record;
import static dev.sheaf.topology.source.TestRecords.spec;
import static dev.sheaf.topology.source.TestRecords.stored;
import static dev.sheaf.topology.source.TestRecords.value;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.sheaf.engine.Refusal;
import dev.sheaf.engine.value.Documents;
import dev.sheaf.topology.metadata.ClusterPlan;
import dev.sheaf.topology.metadata.CollectionDefinitions;
import dev.sheaf.topology.metadata.CollectionEntry;
import dev.sheaf.topology.metadata.FormatLevel;
import dev.sheaf.topology.metadata.RecordCodec;
import dev.sheaf.topology.metadata.SourceSpec;
import org.bson.BsonDocument;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class SourceRulesTest {
  private static final String DEBEZIUM = "'format': 'debezium'";

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          seconds | 1714555800                           | 1714555800000
          seconds | 1714555800.123                       | 1714555800123
          seconds | {'$numberDecimal': '1714555800.1239'} | 1714555800123
          seconds | '2024-05-01T09:30:00Z'               | 1714555800000
          millis  | 0                                    | 0
          micros  | -1                                   | -1
          nanos   | 1714555800123999999                  | 1714555800123
          days    | 20000                                | 1728000000000
          """)
  void aUnitSettlesANumber(String unit, String sent, long millis) {
    String source = "'dates': {'a.at': '%s'}".formatted(unit);

    assertThat(stored(source, null, "{'_id': 1, 'a': {'at': %s}}".formatted(sent)))
        .isEqualTo(json("{'_id': 1, 'a': {'at': {'$date': %d}}}".formatted(millis)));
  }

  @ParameterizedTest
  @ValueSource(longs = {100_000_000_000L, -100_000_000_000L, 100_000_000_000_000L})
  void aNumberOfTheRightSizeIsMilliseconds(long sent) {
    assertThat(stored("'dates': ['at']", null, "{'at': %d}".formatted(sent)).get("at"))
        .isEqualTo(value("{'$date': %d}".formatted(sent)));
  }

  @ParameterizedTest
  @CsvSource({
    "20000, days",
    "1714555800.5, seconds",
    "99999999999, seconds",
    "100000000000001, micros",
    "1714555800000000000, nanos"
  })
  void anyOtherIsRejectedWithTheUnitThatWouldFit(String sent, String unit) {
    assertThatThrownBy(() -> read("'dates': ['at']", null, "{'at': %s}".formatted(sent)))
        .hasMessageContaining("{\"at\": \"%s\"}", unit);
  }

  @Test
  void aDateOutOfRangeIsRejected() {
    assertThatThrownBy(() -> read("'dates': {'at': 'days'}", null, "{'at': 1e300}"))
        .isInstanceOf(Refusal.class)
        .hasMessageContaining("range");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          'dates': {'at': 'weeks'} | seconds, millis
          'dates': {'at': 1}       | seconds, millis
          'dates': 'at'            | list of paths
          'keyFormat': 'short'     | long, int
          """)
  void aBadSettingNamesTheGoodOnes(String source, String reason) {
    assertThatThrownBy(() -> spec(source)).isInstanceOf(Refusal.class).hasMessageContaining(reason);
  }

  @Test
  void aDescriptionAndTheStoredFormKeepTheRules() {
    SourceSpec source = spec("'keyFormat': 'int', 'dates': {'b': 'days', 'a': 'nanos'}");

    assertThat(SourceSpec.parse(source.describe(), FormatLevel.LATEST)).isEqualTo(source);
    assertThat(RecordCodec.decode(RecordCodec.encode(source), SourceSpec.class)).isEqualTo(source);
  }

  @Test
  void aSourceOfTheFirstLevelGivesTheIdsAndDatesThatItAlwaysDid() {
    SourceSpec events = spec(DEBEZIUM, FormatLevel.FIRST);
    assertThat(
            read(events, record(0, "{'id': 1}", "{'op': 'c', 'after': {'id': 1}}")).isAlwaysNew())
        .isTrue();
    assertThat(events.warning()).get().asString().contains("create it again");

    SourceSpec keyed =
        spec("'format': 'connect', 'id': '$key', 'dates': ['at']", FormatLevel.FIRST);
    byte[] document =
        read(keyed, record(0, "\0\7", "{'at': 5, '__deleted': 'true'}")).change().document();
    assertThat(Documents.treeOf(document))
        .isEqualTo(json("{'_id': '\\u0000\\u0007', 'at': {'$date': 5}, '__deleted': 'true'}"));
  }

  @Test
  void aReshardKeepsThoseRules() {
    BsonDocument definition = json("{'source': {'topic': 't', %s}}".formatted(DEBEZIUM));
    ClusterPlan first = ClusterPlan.first(2);
    CollectionEntry old = CollectionDefinitions.define(1, "c", definition, first);
    CollectionEntry copy =
        CollectionDefinitions.define(2, "c", old.definition(), first.atLeast(FormatLevel.LATEST));

    assertThat(copy.source().hasPrimaryKeyAsId()).isTrue();
    assertThat(CollectionDefinitions.differences(copy, old)).isEmpty();
    assertThat(copy.succeeding(old).source()).isEqualTo(old.source());
  }

  @ParameterizedTest
  @ValueSource(strings = {"'keyFormat': 'int'", "'dates': {'at': 'days'}", DEBEZIUM})
  void whatTheFirstLevelCannotStoreWaitsForTheUpgrade(String source) {
    assertThatThrownBy(() -> spec(source, FormatLevel.FIRST).checkCreatable())
        .isInstanceOfSatisfying(
            Refusal.class, refusal -> assertThat(refusal.codeName()).isEqualTo("upgrade_required"));
  }
}
