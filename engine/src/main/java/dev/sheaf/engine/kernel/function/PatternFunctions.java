package dev.sheaf.engine.kernel.function;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.sheaf.engine.Refusal;
import dev.sheaf.engine.limit.Deadline;
import dev.sheaf.engine.regex.Regex;
import dev.sheaf.engine.vector.ByteSink;
import dev.sheaf.engine.vector.Vector;
import org.bson.BsonType;

/** Operators with a constant pattern, which search a string's UTF-8 bytes in place. */
final class PatternFunctions {
  private static final byte[] MATCH = "match\0".getBytes(UTF_8);
  private static final byte[] INDEX = "idx\0".getBytes(UTF_8);
  private static final byte[] CAPTURES = "captures\0".getBytes(UTF_8);

  private PatternFunctions() {}

  static VectorFunction matching(Regex regex, Deadline deadline) {
    return TextFunctions.onText(
        (utf8, from, to, arguments, index, out) ->
            out.setBoolean(index, regex.matches(utf8, from, to, deadline)));
  }

  static VectorFunction finding(Regex regex, Deadline deadline) {
    return TextFunctions.onText(
        (utf8, from, to, arguments, index, out) -> {
          out.set(index, Vector.NULL, 0);
          try {
            regex.forEachMatch(
                utf8,
                from,
                to,
                deadline,
                match -> {
                  write(match, utf8, out.open(BsonType.DOCUMENT));
                  out.close(index);
                  return false;
                });
          } catch (Refusal refusal) {
            if (refusal.kind() != Refusal.Kind.BAD_REQUEST) throw refusal;
            out.setUnknown(index);
          }
        });
  }

  private static void write(Regex.RegexMatch match, byte[] utf8, ByteSink out) {
    int document = out.startDocument();
    writeGroup(match, 0, utf8, member(BsonType.STRING, MATCH, out));
    member(BsonType.INT32, INDEX, out).int32(match.index());
    int captures = member(BsonType.ARRAY, CAPTURES, out).startDocument();
    for (int group = 1; group <= match.groupCount(); group++) {
      boolean tookPart = match.start(group) >= 0;
      out.put((tookPart ? BsonType.STRING : BsonType.NULL).getValue()).digits(group - 1L).put(0);
      if (tookPart) writeGroup(match, group, utf8, out);
    }
    out.endDocument(captures).endDocument(document);
  }

  private static ByteSink member(BsonType type, byte[] name, ByteSink out) {
    return out.put(type.getValue()).put(name, 0, name.length);
  }

  private static void writeGroup(Regex.RegexMatch match, int group, byte[] utf8, ByteSink out) {
    out.int32(match.end(group) - match.start(group) + 1)
        .put(utf8, match.start(group), match.end(group))
        .put(0);
  }
}
