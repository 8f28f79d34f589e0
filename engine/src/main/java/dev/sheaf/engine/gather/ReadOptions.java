package dev.sheaf.engine.gather;

import dev.sheaf.engine.Refusal;
import dev.sheaf.engine.gather.scatter.Scatter.Policy;
import dev.sheaf.engine.limit.Deadline;
import dev.sheaf.engine.value.Excerpt;
import dev.sheaf.engine.value.Members;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.bson.BsonString;

/** The fields that every read takes. */
record ReadOptions(long timeoutMillis, Policy policy, Optional<String> after) {
  private static final List<String> FIELDS =
      List.of(
          "explain",
          "timeoutMs",
          "allowPartial",
          "allowBroadcast",
          "consistency",
          "maxLag",
          "after");

  /** All the fields of a request that has these of its own. */
  static String[] fieldsWith(String... own) {
    return Stream.concat(Stream.of(own), FIELDS.stream()).toArray(String[]::new);
  }

  static ReadOptions parse(Members request) {
    // An active copy satisfies every consistency and lag, so these are only checked.
    request.string("consistency").ifPresent(ReadOptions::checkConsistency);
    request.whole("maxLag", 0, Long.MAX_VALUE);
    return new ReadOptions(
        request.whole("timeoutMs", 1, Deadline.MAX_MILLIS).orElse(Deadline.DEFAULT_MILLIS),
        new Policy(
            request.flag("allowPartial", false),
            request.flag("allowBroadcast", true),
            request.flag("explain", false)),
        request.string("after"));
  }

  /** For a stream, which has nowhere to put a plan or to say that shards are missing. */
  static ReadOptions parseForStream(Members request) {
    ReadOptions options = parse(request);
    if (options.policy.explain()) throw notInStream("explain");
    if (options.policy.allowPartial()) throw notInStream("allowPartial");
    return options;
  }

  static Refusal notInStream(String field) {
    return Refusal.badRequest(
        "not_streamable",
        "'%s' cannot be used with a stream of JSON lines. Leave it out, or ask for pages."
            .formatted(field));
  }

  private static void checkConsistency(String consistency) {
    if (!consistency.equals("latest") && !consistency.equals("available")) {
      throw Refusal.badRequest(
          "wrong_type",
          "'consistency' must be \"latest\" or \"available\", but it is %s."
              .formatted(Excerpt.of(new BsonString(consistency))));
    }
  }
}
