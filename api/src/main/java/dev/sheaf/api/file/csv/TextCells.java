package dev.sheaf.api.file.csv;

import java.util.regex.Pattern;
import org.bson.BsonNull;
import org.bson.BsonString;
import org.bson.BsonValue;

/**
 * Text in a cell. As in a spreadsheet, an apostrophe before it says that it is only text: no
 * formula, no null, no missing value. Any other apostrophe, as in 'tis, belongs to the text.
 */
final class TextCells {
  static final String NULL = "null";

  private static final String NOT_PLAIN = "|null|[\\t\\r\\n].*|[\\s\\p{Z}]*+[-=+@＝＋－＠].*";
  private static final Pattern NEEDS_GUARD =
      Pattern.compile("'*+(%s)|'++\\d++".formatted(NOT_PLAIN), Pattern.DOTALL);
  private static final Pattern GUARDED =
      Pattern.compile("'++(%s|\\d++)".formatted(NOT_PLAIN), Pattern.DOTALL);

  /** How some programs keep Excel from dropping leading zeros. */
  private static final Pattern TEXT_FORMULA = Pattern.compile("=\"[^\"]*+\"");

  private TextCells() {}

  static String write(String text) {
    return NEEDS_GUARD.matcher(text).matches() ? "'" + text : text;
  }

  static BsonValue read(String cell) {
    return cell.equals(NULL) ? BsonNull.VALUE : new BsonString(unguarded(cell));
  }

  static String unguarded(String cell) {
    if (cell.startsWith("'") && GUARDED.matcher(cell).matches()) return cell.substring(1);
    boolean isFormula = cell.startsWith("=") && TEXT_FORMULA.matcher(cell).matches();
    return isFormula ? cell.substring(2, cell.length() - 1) : cell;
  }
}
