package dev.sheaf.topology.source.preview;

import org.bson.BsonNull;
import org.bson.BsonString;
import org.bson.BsonValue;

/** A value for one setting, and why. BSON null says to leave the setting out. */
public record Suggestion(BsonValue value, String reason) {
  static Suggestion of(String value, String reason) {
    return new Suggestion(new BsonString(value), reason);
  }

  static Suggestion none(String reason) {
    return new Suggestion(BsonNull.VALUE, reason);
  }
}
