package dev.sheaf.topology.source.preview;

import dev.sheaf.engine.json.IsoDates;
import dev.sheaf.engine.value.Documents;
import dev.sheaf.engine.value.FieldPath;
import dev.sheaf.engine.value.Values;
import dev.sheaf.topology.metadata.EpochUnit;
import dev.sheaf.topology.metadata.UnavailableValues;
import java.math.BigDecimal;
import java.time.Instant;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import org.bson.BsonArray;
import org.bson.BsonDocument;
import org.bson.BsonString;
import org.bson.BsonValue;
import org.bson.RawBsonDocument;

/**
 * Suggests a source's {@code dates}. A string speaks for itself. A number might be anything, such
 * as a phone number, so its field must be named as times are, and every value must fall in this
 * century under one unit.
 */
final class DateAdvice {
  private static final int MAX_PATHS = 500;
  private static final long FROM_MILLIS = Instant.parse("2000-01-01T00:00:00Z").toEpochMilli();
  private static final long TO_MILLIS = Instant.parse("2100-01-01T00:00:00Z").toEpochMilli();

  // These match a field's name in lower case, with _ between its words.
  private static final Pattern TIME_NAME =
      Pattern.compile(
          "(.*_)?(at|on|ts|time|timestamp|date|datetime|day|epoch|created|updated|modified|expires)"
              + "(_(s|sec|seconds|ms|millis|us|micros|ns|nanos|utc))?");
  private static final Pattern DAY_NAME = Pattern.compile("(.*_)?date");
  private static final Map<EpochUnit, Pattern> UNIT_NAMES =
      Map.of(
          EpochUnit.SECONDS, Pattern.compile(".*_(s|sec|seconds)"),
          EpochUnit.MILLIS, Pattern.compile(".*_(ms|millis)"),
          EpochUnit.MICROS, Pattern.compile(".*_(us|micros)"),
          EpochUnit.NANOS, Pattern.compile(".*_(ns|nanos)"));

  /** What the values at one path could be. */
  private static final class PathEvidence {
    private final Set<EpochUnit> units = EnumSet.allOf(EpochUnit.class);
    private boolean hasText;
    private boolean hasNumbers;
    private boolean hasOthers;

    PathEvidence(String name) {
      String words =
          name.replaceAll("([a-z0-9])([A-Z])", "$1_$2").replace('-', '_').toLowerCase(Locale.ROOT);
      if (!TIME_NAME.matcher(words).matches()) units.clear();
      // A count of days is so small a number that it takes a plainer name.
      if (!DAY_NAME.matcher(words).matches()) units.remove(EpochUnit.DAYS);
      // A duration such as cpu_time_ns could otherwise pass for seconds since 1970.
      UNIT_NAMES.forEach(
          (unit, named) -> {
            if (named.matcher(words).matches()) units.retainAll(Set.of(unit));
          });
    }

    void add(BsonValue value) {
      if (value instanceof BsonString text && IsoDates.parse(text.getValue()).isPresent()) {
        hasText = true;
      } else if (value.isNumber() && Values.isFinite(value)) {
        hasNumbers = true;
        units.removeIf(unit -> !isInThisCentury(unit.toMillis(Values.exact(value))));
      } else if (!value.isNull()
          && !value.isDateTime()
          && !value.equals(UnavailableValues.PLACEHOLDER)) {
        hasOthers = true;
      }
    }

    boolean isDate() {
      return !hasOthers && (hasNumbers ? !units.isEmpty() : hasText);
    }

    /** Any unit will do for text, which has its own. */
    EpochUnit unit() {
      return hasNumbers ? units.iterator().next() : EpochUnit.MILLIS;
    }
  }

  private final Map<String, PathEvidence> paths = new LinkedHashMap<>();

  private DateAdvice() {}

  /** An id is never listed: a date is cut to the millisecond, which could make two ids one. */
  static Suggestion suggest(List<byte[]> documents, Optional<FieldPath> id) {
    DateAdvice advice = new DateAdvice();
    documents.forEach(document -> advice.addMembers("", new RawBsonDocument(document)));
    List<FieldPath> ids = List.of(FieldPath.ID, id.orElse(FieldPath.ID));
    advice.paths.values().removeIf(evidence -> !evidence.isDate());
    advice
        .paths
        .keySet()
        .removeIf(path -> ids.stream().anyMatch(FieldPath.parse(path)::startsWith));
    return advice.suggestion();
  }

  /** Whether a path can name a field of this name. */
  static boolean canBeNamed(String field) {
    return !field.isEmpty() && !field.startsWith("$") && !field.contains(".");
  }

  private void addMembers(String prefix, BsonDocument object) {
    Documents.forEach(
        object,
        (name, value) -> {
          if (canBeNamed(name)) add(prefix + name, name, value);
        });
  }

  private void add(String path, String name, BsonValue value) {
    if (value instanceof BsonArray items) {
      items.forEach(item -> add(path, name, item));
    } else if (paths.size() < MAX_PATHS || paths.containsKey(path)) {
      paths.computeIfAbsent(path, first -> new PathEvidence(name)).add(value);
      if (value instanceof BsonDocument object) addMembers(path + ".", object);
    }
  }

  private Suggestion suggestion() {
    if (paths.isEmpty()) {
      return Suggestion.none(
          "No field holds dates as text or numbers. A schema's dates need no setting.");
    }
    BsonDocument units = new BsonDocument();
    List<String> reasons = new ArrayList<>();
    paths.forEach(
        (path, evidence) -> {
          units.put(path, new BsonString(evidence.unit().toString()));
          reasons.add(
              evidence.hasNumbers
                  ? "'%s' is named like a time, and fits %s since 1970."
                      .formatted(path, evidence.unit())
                  : "'%s' holds ISO-8601 dates.".formatted(path));
        });
    boolean needsUnits = paths.values().stream().anyMatch(evidence -> evidence.hasNumbers);
    BsonArray list = new BsonArray(paths.keySet().stream().map(BsonString::new).toList());
    return new Suggestion(needsUnits ? units : list, String.join(" ", reasons));
  }

  private static boolean isInThisCentury(BigDecimal millis) {
    return millis.doubleValue() >= FROM_MILLIS && millis.doubleValue() < TO_MILLIS;
  }
}
