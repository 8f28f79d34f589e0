package dev.sheaf.engine.layout;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.sheaf.engine.Refusal;
import dev.sheaf.engine.index.IndexSpec;
import dev.sheaf.engine.layout.CollectionLayout.DocumentLocation;
import dev.sheaf.engine.store.MemoryStore;
import dev.sheaf.engine.value.Documents;
import java.util.List;
import java.util.stream.IntStream;
import org.bson.BsonDocument;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class CollectionLayoutTest {
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          {shardKey: {}}                                                | 0 fields
          {shardKey: {a: -1}}                                           | cannot descend
          {shardKey: {a: 'hashed', b: 'hashed'}}                        | more than one hashed
          {shardKey: {a: 1, 'a.b': 1}}                                  | lies inside
          {shardKey: {a: 'hashed'}, unique: true}                       | cannot be unique
          {shardKey: {a: 1}, initialChunks: 4}                          | 'initialChunks' needs
          {shardKey: {a: 'hashed'}, splitPoints: [{a: 1}]}              | 'splitPoints' needs
          {shardKey: {a: 1}, splitPoints: [{a: 1}, {a: 1.0}]}           | given twice
          {shardKey: {a: 1, b: 1}, splitPoints: [{a: 1}]}               | exactly the fields
          {shardKey: {a: 1}, indexes: [{key: {b: 1}, unique: true}]}    | different shards
          {indexes: [{key: {a: 'geoHaystack'}}]}                        | not supported
          {indexes: [{key: {a: 1}, bits: 26}]}                          | for a 2d or a 2dsphere index
          {shardKey: {a: 'text'}}                                       | text
          {indexes: [{key: {a: 1}, name: 'i'}, {key: {b: 1}, name: 'i'}]} | another 'name'
          """)
  void aBadDefinitionIsRefusedWithItsCause(String definition, String cause) {
    assertThatThrownBy(() -> Layouts.define(definition, 4))
        .isInstanceOfSatisfying(
            Refusal.class,
            refusal -> assertThat(refusal.kind()).isEqualTo(Refusal.Kind.BAD_REQUEST))
        .hasMessageContaining(cause);
  }

  @ParameterizedTest
  @ValueSource(strings = {"{_id: 1, u: [1]}", "{_id: 1, u: 1e17}", "{_id: [1]}", "{u: 1}"})
  void aDocumentWithNoOnePlaceIsRefused(String document) {
    CollectionLayout layout = Layouts.define("{shardKey: {u: 'hashed'}}", 4);

    assertThatThrownBy(() -> layout.place(Layouts.bson(document))).isInstanceOf(Refusal.class);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "{}",
        "{shardKey: {k: 'hashed'}, initialChunks: 9, indexes: [{key: {a: -1}, hidden: true}]}",
        "{shardKey: {k: 1}, unique: true, splitPoints: [{k: 'a'}, {k: 2}, {k: {$minKey: 1}}]}"
      })
  void aStoredLayoutGivesEachDocumentTheSameOneOwner(String definition) {
    CollectionLayout layout = Layouts.define(definition, 3);
    CollectionLayout stored =
        CollectionLayout.fromBson(Documents.treeOf(Documents.bytesOf(layout.toBson())));

    assertThat(stored.differencesFrom(layout)).isEmpty();
    for (String key : List.of("{$minKey: 1}", "null", "1", "2", "3", "'a'", "{$maxKey: 1}")) {
      DocumentLocation placement = layout.place(Layouts.bson("{_id: 1, k: " + key + "}"));
      assertThat(
              IntStream.range(0, 3)
                  .filter(id -> stored.ownedKeys(id).contains(placement.storedKey())))
          .containsExactly(placement.shard());
    }
  }

  @Test
  void aDroppedIndexsIdIsNotUsedAgainAndBuiltInOnesStay() {
    CollectionLayout layout = Layouts.define("{shardKey: {u: 1}, indexes: [{key: {a: 1}}]}", 1);

    IndexSpec again = layout.withoutIndex("a_1").resolveIndex(BsonDocument.parse("{key: {a: 1}}"));

    assertThat(again.id()).isGreaterThan(layout.index("a_1").id());
    assertThatThrownBy(() -> layout.withoutIndex("u_1")).hasMessageContaining("cannot be dropped");
    assertThatThrownBy(() -> layout.withHidden("_id_", true))
        .hasMessageContaining("cannot be hidden");
  }

  @Test
  void uniquenessCountsMissingAsNullAndSparesTheDocumentItself() {
    CollectionLayout layout =
        Layouts.define("{shardKey: {u: 1}, indexes: [{key: {u: 1, e: 1}, unique: true}]}", 1);
    IndexSpec index = layout.index("u_1_e_1");
    MemoryStore store = new MemoryStore();
    byte[] first = Layouts.bson("{_id: 1, u: 1}");
    byte[] firstKey = layout.place(first).storedKey();
    Layouts.write(layout, store, firstKey, first);
    byte[] sameValue = Layouts.bson("{_id: 2, u: 1.0, e: [null, 5]}");
    byte[] sameId = Layouts.bson("{_id: 1, u: 2}");

    UniqueConstraint.check(layout, index, store, firstKey, first);
    assertThatThrownBy(
            () ->
                UniqueConstraint.check(
                    layout, index, store, layout.place(sameValue).storedKey(), sameValue))
        .hasMessageContaining("u_1_e_1");
    assertThatThrownBy(
            () ->
                UniqueConstraint.checkNewId(
                    layout, store, layout.place(sameId).storedKey(), sameId))
        .hasMessageContaining("_id_");
  }
}
