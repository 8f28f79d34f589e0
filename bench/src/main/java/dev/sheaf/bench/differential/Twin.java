package dev.sheaf.bench.differential;

import java.util.List;
import org.bson.BsonDocument;
import org.bson.BsonValue;

/**
 * One of the two engines. Collections have the names that the grammars give them, such as {@code
 * main}, and a request or a definition refers to one as {@code "@main"}.
 */
interface Twin {
  /** The engine turned a request down because of what it asked. */
  final class Declined extends RuntimeException {
    private static final long serialVersionUID = 1;

    final boolean duplicateKey;

    Declined(String reason, boolean duplicateKey) {
      super(reason);
      this.duplicateKey = duplicateKey;
    }
  }

  /** Creates a collection or a view from a definition in Sheaf's shape. */
  void create(String collection, BsonDocument definition);

  boolean has(String collection);

  /** Does nothing if there is no such collection. */
  void drop(String collection);

  /** Waits until a view shows all that its base holds. */
  void sync(String view);

  /**
   * The whole answer, as its documents or values, or as one summary of a write.
   *
   * @throws Declined if the engine turns the request down
   */
  List<BsonValue> send(String collection, CaseRoute route, BsonDocument request);
}
