package dev.sheaf.engine.update;

import dev.sheaf.engine.value.Documents;
import org.bson.BsonDocument;

/** A whole new document under the same {@code _id}. */
record Replacement(BsonDocument replacement) implements Change {
  static Replacement parse(BsonDocument spec) {
    BsonDocument replacement = Documents.shallowCopy(spec);
    for (String name : replacement.keySet()) {
      if (Update.isOperator(name)) throw Refusals.mixed(name, replacement.getFirstKey());
    }
    return new Replacement(replacement);
  }

  @Override
  public BsonDocument apply(byte[] document, long now, boolean inserting) {
    return replacement;
  }

  @Override
  public boolean impliesId() {
    return true;
  }
}
