package dev.sheaf.api.wire.command;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.sheaf.engine.Refusal;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.OptionalInt;
import java.util.regex.Pattern;
import org.bson.BsonDocument;
import org.bson.BsonString;

/** Finds MongoDB's own number for a mistake in a query, in the table {@code error-numbers.txt}. */
final class ErrorNumbers {
  private record NumberedFlaw(int number, Pattern operator, Pattern argument, Pattern flaw) {}

  private static final List<NumberedFlaw> TABLE = read();

  private ErrorNumbers() {}

  static OptionalInt of(Refusal refusal) {
    if (refusal.kind() != Refusal.Kind.BAD_REQUEST) return OptionalInt.empty();
    BsonDocument members = refusal.members();
    String operator = text(members, Refusal.OPERATOR, "").replaceFirst("^\\$", "");
    String argument = text(members, Refusal.ARGUMENT, "");
    String flaw = text(members, Refusal.FLAW, refusal.codeName());
    return TABLE.stream()
        .filter(
            row ->
                row.flaw().matcher(flaw).matches()
                    && row.operator().matcher(operator).matches()
                    && row.argument().matcher(argument).matches())
        .mapToInt(NumberedFlaw::number)
        .findFirst();
  }

  private static String text(BsonDocument members, String name, String otherwise) {
    return members.get(name) instanceof BsonString text ? text.getValue() : otherwise;
  }

  private static List<NumberedFlaw> read() {
    try (InputStream table =
        requireNonNull(ErrorNumbers.class.getResourceAsStream("error-numbers.txt"))) {
      return new String(table.readAllBytes(), UTF_8)
          .lines()
          .filter(line -> !line.isEmpty() && !line.startsWith("#"))
          .map(line -> line.split(" ", -1))
          .map(
              row ->
                  new NumberedFlaw(
                      Integer.parseInt(row[0]), pattern(row[1]), pattern(row[2]), pattern(row[3])))
          .toList();
    } catch (IOException failure) {
      throw new UncheckedIOException(failure);
    }
  }

  private static Pattern pattern(String column) {
    return Pattern.compile(column.equals("-") ? ".*" : column, Pattern.DOTALL);
  }
}
