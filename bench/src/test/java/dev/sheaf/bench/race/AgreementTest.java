package dev.sheaf.bench.race;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.sheaf.bench.BenchFailure;
import dev.sheaf.bench.result.Engine;
import dev.sheaf.bench.workload.Query;
import org.bson.BsonArray;
import org.junit.jupiter.api.Test;

class AgreementTest {
  @Test
  void onlyAnswersToTheSameRequestMustAgree() {
    Agreement agreement = new Agreement();
    agreement.check(Engine.SHEAF, Query.COUNT, 0, BsonArray.parse("[5]"));
    agreement.check(Engine.SHEAF, Query.COUNT, 1, BsonArray.parse("[6]"));
    agreement.check(Engine.DUCKDB, Query.COUNT, 0, BsonArray.parse("[NumberLong(5)]"));
    assertThat(agreement.compared()).isEqualTo(1);
    assertThatThrownBy(() -> agreement.check(Engine.DUCKDB, Query.COUNT, 1, BsonArray.parse("[7]")))
        .isInstanceOf(BenchFailure.class)
        .hasMessageContainingAll("count, no index", "Sheaf", "[6]", "DuckDB", "[7]");
  }

  @Test
  void anOrdersProductsMayComeInAnyOrder() {
    Agreement agreement = new Agreement();
    Query join = Query.ORDER_DETAILS;
    agreement.check(
        Engine.SHEAF, join, 0, BsonArray.parse("[{products: [{_id: 'a'}, {_id: 'b'}]}]"));
    agreement.check(
        Engine.MONGOD, join, 0, BsonArray.parse("[{products: [{_id: 'b'}, {_id: 'a'}]}]"));
    BsonArray tooFew = BsonArray.parse("[{products: [{_id: 'a'}]}]");
    assertThatThrownBy(() -> agreement.check(Engine.SHARDED, join, 0, tooFew))
        .isInstanceOf(BenchFailure.class);
  }
}
