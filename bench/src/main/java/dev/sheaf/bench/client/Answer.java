package dev.sheaf.bench.client;

import java.util.List;
import org.bson.BsonValue;

/**
 * An answer whose bytes have all arrived. Decoding waits until it is asked for, so that timings
 * compare the servers and not a JSON parser with a BSON one.
 */
@FunctionalInterface
public interface Answer {
  /** The documents, the distinct values, or the one count or summary of a write. */
  List<BsonValue> decode();
}
