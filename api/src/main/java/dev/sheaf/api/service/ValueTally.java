package dev.sheaf.api.service;

import dev.sheaf.api.service.FieldSurvey.CommonValue;
import dev.sheaf.engine.value.ByteKey;
import dev.sheaf.engine.value.Values;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.bson.BsonValue;

/**
 * Finds the commonest values in bounded room, by the Space-Saving algorithm. Counts are exact until
 * the room is full. Then the rarest values make way. Of n values, one that comes more than n/room
 * times is always found, and no count is short by more than that.
 */
final class ValueTally {
  /** {@code missed} is the most times that the value can have come before it was counted. */
  private record Counter(BsonValue value, int count, int missed) {
    int atMost() {
      return count + missed;
    }
  }

  private Map<ByteKey, Counter> counters = new HashMap<>();

  /** The most times that a value without a counter can have come. */
  private int forgotten;

  void add(ByteKey key, BsonValue value, int room) {
    Counter seen = counters.get(key);
    if (seen == null) {
      if (counters.size() >= room) forgetRarest();
      counters.put(key, new Counter(value, 1, forgotten));
    } else {
      counters.put(key, new Counter(seen.value(), seen.count() + 1, seen.missed()));
    }
  }

  /** It keeps as many as fit, since no further value may come to take their place. */
  void shrinkTo(int room) {
    if (counters.size() <= room) return;
    List<Map.Entry<ByteKey, Counter>> ranked =
        counters.entrySet().stream()
            .sorted(Comparator.comparingInt(entry -> -entry.getValue().atMost()))
            .toList();
    forgotten = ranked.get(room).getValue().atMost();
    // A map never gives back the table that it once needed.
    counters = new HashMap<>();
    ranked.subList(0, room).forEach(entry -> counters.put(entry.getKey(), entry.getValue()));
  }

  /** All that tie go at once, so that a run of new values does not cost a search each. */
  private void forgetRarest() {
    forgotten = counters.values().stream().mapToInt(Counter::atMost).min().orElseThrow();
    counters.values().removeIf(counter -> counter.atMost() == forgotten);
  }

  List<CommonValue> commonest(int limit) {
    return counters.values().stream()
        .map(counter -> new CommonValue(counter.value(), counter.count()))
        .sorted(
            Comparator.comparingInt(CommonValue::count)
                .reversed()
                .thenComparing(CommonValue::value, Values::compare))
        .limit(limit)
        .toList();
  }
}
