package dev.sheaf.engine.regex;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.sheaf.engine.limit.Deadline;
import java.util.ArrayList;
import java.util.List;

/** A pattern's matches in a text that lies in the middle of an array, as it does in a column. */
final class FoundMatches {
  private FoundMatches() {}

  /** Group 0 is the whole match, and a group that took no part is null. */
  record FoundMatch(int index, List<String> groups) {}

  static List<FoundMatch> of(Regex regex, String text, Deadline deadline) {
    byte[] utf8 = ("ab" + text + "ab").getBytes(UTF_8);
    List<FoundMatch> found = new ArrayList<>();
    regex.forEachMatch(
        utf8,
        2,
        utf8.length - 2,
        deadline,
        match -> {
          List<String> groups = new ArrayList<>();
          for (int group = 0; group <= match.groupCount(); group++) {
            int start = match.start(group);
            groups.add(start < 0 ? null : new String(utf8, start, match.end(group) - start, UTF_8));
          }
          return found.add(new FoundMatch(match.index(), groups));
        });
    return found;
  }
}
