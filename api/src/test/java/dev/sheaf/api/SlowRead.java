package dev.sheaf.api;

import dev.sheaf.api.observe.Monitor;

/** A read that outlasts the slow-query threshold on any machine, and then meets its deadline. */
public final class SlowRead {
  private static final String LOOP =
      "{'$reduce': {'input': {'$range': [0, 10000]}, 'initialValue': '$n', 'in': %s}}";

  private SlowRead() {}

  /** Its request quotes the comment. The collection must have a document. */
  public static void run(TestCollection collection, String comment) {
    collection.post("/aggregate", request(comment, Monitor.SLOW_QUERY_MILLIS + 50)).problem(504);
  }

  public static String request(String comment, int timeoutMillis) {
    String sum = "{'$add': ['$$value', '$n', 1]}";
    String work = LOOP.formatted(LOOP.formatted(LOOP.formatted(sum)));
    String pipeline = "[{'$set': {'comment': '%s', 'sum': %s}}]".formatted(comment, work);
    return "{'pipeline': %s, 'timeoutMs': %d}".formatted(pipeline, timeoutMillis);
  }
}
