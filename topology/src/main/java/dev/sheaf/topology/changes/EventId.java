package dev.sheaf.topology.changes;

import dev.sheaf.engine.ErrorCode;
import dev.sheaf.engine.Refusal;
import dev.sheaf.engine.value.Excerpt;
import java.util.HexFormat;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.bson.BsonString;

/**
 * A position in one collection's changes, from which a listener can resume. A collection that is
 * recreated under the same name, here or in a new cluster, has other ids.
 *
 * @param log tells one cluster's changes topic from another's, and from a recreated one
 * @param next the offset of the first record that the client has not received
 * @param leaderEpoch an epoch in which the topic had all records below {@code next}
 */
record EventId(int log, int lineage, long next, Optional<Integer> leaderEpoch) {
  /** Matches {@code 1.LOG.LINEAGE.NEXT} and {@code 2.LOG.LINEAGE.NEXT.EPOCH}. */
  private static final Pattern FORM =
      Pattern.compile("([12])\\.([0-9a-f]{8})\\.(\\d{1,9})\\.(\\d{1,18})(?:\\.(\\d{1,9}))?");

  static EventId parse(String text) {
    Matcher parts = FORM.matcher(text);
    if (!parts.matches() || parts.group(1).equals("1") != (parts.group(5) == null)) {
      throw new Refusal(
          ErrorCode.INVALID_EVENT_ID,
          "The Last-Event-ID or resume token is %s, which is not an event's id. Send the last id as it came."
              .formatted(Excerpt.of(new BsonString(text))));
    }
    return new EventId(
        Integer.parseUnsignedInt(parts.group(2), 16),
        Integer.parseInt(parts.group(3)),
        Long.parseLong(parts.group(4)),
        Optional.ofNullable(parts.group(5)).map(Integer::valueOf));
  }

  EventId at(long offset, Optional<Integer> epoch) {
    return new EventId(log, lineage, offset, epoch);
  }

  OffsetAndMetadata position() {
    return new OffsetAndMetadata(next, leaderEpoch, "");
  }

  @Override
  public String toString() {
    String place = HexFormat.of().toHexDigits(log) + "." + lineage + "." + next;
    return leaderEpoch.map(epoch -> "2." + place + "." + epoch).orElse("1." + place);
  }
}
