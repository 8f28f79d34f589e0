package dev.sheaf.api.access;

import java.util.List;
import java.util.regex.Pattern;

/**
 * The collections that a key reaches: those whose names match a pattern, in which {@code *} stands
 * for any text.
 */
public record CollectionScope(List<String> patterns) {

  private static final Pattern FORM = Pattern.compile("[\\p{L}\\p{M}\\p{N}_.:*-]{1,255}");

  /**
   * A restore fills a collection under its name with this ending, so that no one reads it while it
   * is short.
   */
  public static final String DRAFT = "._restoring";

  public static final CollectionScope ALL = new CollectionScope(List.of("*"));

  public CollectionScope {
    if (patterns.isEmpty() || !patterns.stream().allMatch(FORM.asMatchPredicate())) {
      throw ApiKey.bad(
          "A key's collections are one or more names, in which * stands for any text, such as sales or logs-*.");
    }
    patterns = List.copyOf(patterns);
  }

  public boolean isAll() {
    return patterns.contains("*");
  }

  public boolean reaches(String collection) {
    if (collection.endsWith(DRAFT)
        && reaches(collection.substring(0, collection.length() - DRAFT.length()))) {
      return true;
    }
    return isAll()
        || patterns.stream().anyMatch(pattern -> matches(pattern.split("\\*", -1), collection));
  }

  /** Not a regular expression, which could take very long on a pattern with many stars. */
  private static boolean matches(String[] parts, String name) {
    if (parts.length == 1) return name.equals(parts[0]);
    if (!name.startsWith(parts[0])) return false;
    int at = parts[0].length();
    for (int part = 1; part < parts.length - 1; part++) {
      int found = name.indexOf(parts[part], at);
      if (found < 0) return false;
      at = found + parts[part].length();
    }
    return name.substring(at).endsWith(parts[parts.length - 1]);
  }
}
