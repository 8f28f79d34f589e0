package dev.sheaf.engine.json;

import dev.sheaf.engine.Refusal;

/** One item of a batch: a document, or the reason why it is none. */
public sealed interface Parsed {
  /** The document's BSON. Throws the item's refusal if it has none. */
  byte[] bson();

  record Document(@Override byte[] bson) implements Parsed {}

  record Refused(Refusal refusal) implements Parsed {
    @Override
    public byte[] bson() {
      throw refusal;
    }
  }
}
