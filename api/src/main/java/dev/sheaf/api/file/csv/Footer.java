package dev.sheaf.api.file.csv;

import dev.sheaf.engine.Refusal;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Watches for rows at a table's end that are totals or notes, which would pass for data. */
final class Footer {
  private static final Pattern TOTAL =
      Pattern.compile(
          "(?iu)((grand |sub)?total[es]?|sum|summe|gesamt|totaal|suma|итого|합계|총계|合計|合计):?");

  private boolean afterData;
  private @Nullable Seen start;
  private long lastLine;

  void add(Row row) {
    boolean isLone = row.filled() == 1;
    boolean isNote = isLone && (start != null || (row.afterBlank() && afterData));
    if (!isNote && !TOTAL.matcher(row.firstFilled()).matches()) {
      afterData = !isLone;
      start = null;
    } else if (start == null && lastLine > 0) {
      start = new Seen(row.line(), row.firstFilled());
    }
    lastLine = row.line();
  }

  void requireNone() {
    if (start == null) return;
    throw Refusal.badRequest(
        "ambiguous",
        ("%s looks like a total or a note below the table. Give --last-line %d to leave it out, or"
                + " --last-line %d if it is data.")
            .formatted(start, start.line() - 1, lastLine));
  }
}
