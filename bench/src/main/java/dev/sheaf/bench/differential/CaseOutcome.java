package dev.sheaf.bench.differential;

import dev.sheaf.bench.differential.Twin.Declined;
import java.util.function.Supplier;

/** What came of a request. */
sealed interface CaseOutcome<T> {
  record Answered<T>(T value) implements CaseOutcome<T> {}

  record TurnedDown<T>(Declined refusal) implements CaseOutcome<T> {}

  static <T> CaseOutcome<T> of(Supplier<T> request) {
    try {
      return new Answered<>(request.get());
    } catch (Declined refusal) {
      return new TurnedDown<>(refusal);
    }
  }

  default boolean isDuplicateKey() {
    return this instanceof TurnedDown<T> down && down.refusal().duplicateKey;
  }
}
