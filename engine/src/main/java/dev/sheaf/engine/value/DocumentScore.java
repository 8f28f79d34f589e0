package dev.sheaf.engine.value;

import org.bson.BsonDocument;

/** A number that is worked out from a whole document, to sort by. The highest comes first. */
public interface DocumentScore {
  double scoreOf(BsonDocument document);

  /** The internal operator that stands for it in a sort, with its argument. */
  BsonDocument asSortKey();
}
