package dev.sheaf.api.file.csv;

import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * What the user has settled about a table. The rest is worked out from the file.
 *
 * @param headerLine 0 if there is no header
 * @param columns names in place of the header's, or none
 * @param shortRows whether a row may leave out its last cells
 */
public record CsvOptions(
    @Nullable Character delimiter,
    @Nullable Long headerLine,
    Lines lines,
    List<String> columns,
    boolean shortRows,
    Spelling spelling) {
  /** Where the data begins and ends. */
  public record Lines(@Nullable Long first, @Nullable Long last) {}

  /** How the cells are to be read. */
  public record Spelling(
      Map<String, CellType> types, @Nullable Character decimalMark, List<String> dateFormats) {
    static final Spelling UNSAID = new Spelling(Map.of(), null, List.of());
  }
}
