package dev.sheaf.topology.changes;

import dev.sheaf.engine.Refusal;
import dev.sheaf.engine.value.Excerpt;
import java.util.HexFormat;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.bson.BsonString;

/**
 * A place in one collection's changes. A collection that is made again under the same name, here or
 * in a new cluster, has other ids.
 *
 * @param next the offset of the first record that the client has not had
 */
record EventId(int cluster, int lineage, long next) {
  private static final Pattern FORM =
      Pattern.compile("1\\.([0-9a-f]{8})\\.(\\d{1,9})\\.(\\d{1,18})");

  static EventId parse(String text) {
    Matcher parts = FORM.matcher(text);
    if (!parts.matches()) {
      throw Refusal.badRequest(
          "invalid_event_id",
          "Last-Event-ID is %s, which is not an event's id. Send the last id as it came."
              .formatted(Excerpt.of(new BsonString(text))));
    }
    return new EventId(
        Integer.parseUnsignedInt(parts.group(1), 16),
        Integer.parseInt(parts.group(2)),
        Long.parseLong(parts.group(3)));
  }

  EventId at(long offset) {
    return new EventId(cluster, lineage, offset);
  }

  @Override
  public String toString() {
    return "1." + HexFormat.of().toHexDigits(cluster) + "." + lineage + "." + next;
  }
}
