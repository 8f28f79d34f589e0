package dev.sheaf.topology.metadata;

import dev.sheaf.engine.ErrorCode;
import dev.sheaf.engine.Refusal;
import dev.sheaf.engine.json.IsoDates;
import dev.sheaf.engine.value.Excerpt;
import dev.sheaf.engine.value.FieldPath;
import dev.sheaf.engine.value.Members;
import dev.sheaf.engine.view.RecordStages;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.regex.Pattern;
import org.bson.BsonArray;
import org.bson.BsonBoolean;
import org.bson.BsonDateTime;
import org.bson.BsonDocument;
import org.bson.BsonString;
import org.bson.BsonValue;
import org.bson.codecs.pojo.annotations.BsonProperty;
import org.jspecify.annotations.Nullable;

/**
 * The topic that feeds a collection, and how its records become documents.
 *
 * @param id {@link #KEY}, {@link #OFFSET}, a path, or null for the format's default
 * @param rules null if the collection was created at the first {@link FormatLevel}. Such a source
 *     keeps that level's behavior, so that new ids and dates match the stored ones: any whole
 *     number is milliseconds, any UTF-8 key is text, and a key is never the default id.
 * @param startAt {@link #LATEST}, a date, or null for the topic's beginning
 */
public record SourceSpec(
    @BsonProperty("topic") String topic,
    @BsonProperty("id") @Nullable String id,
    @BsonProperty("format") String format,
    @BsonProperty("dates") List<String> dates,
    @BsonProperty("fixedKey") boolean fixedKey,
    @BsonProperty("version") @Nullable String version,
    @BsonProperty("rules") @Nullable SourceRules rules,
    @BsonProperty("pipeline") @Nullable BsonArray pipeline,
    @BsonProperty("startAt") @Nullable BsonValue startAt,
    @BsonProperty("paused") @Nullable Boolean paused) {
  public static final String KEY = "$key";
  public static final String OFFSET = "$offset";

  public static final String CONNECT = "connect";
  public static final String DEBEZIUM = "debezium";

  public static final String JSON = "json";
  public static final BsonString LATEST = new BsonString("latest");
  private static final BsonString EARLIEST = new BsonString("earliest");
  private static final List<String> BINARY_FORMATS = List.of("avro", "protobuf");
  private static final Pattern TOPIC = Pattern.compile("(?!\\.\\.?$)[a-zA-Z0-9._-]{1,249}");

  private static final String[] FIELDS = {
    "topic",
    "id",
    "format",
    "keyFormat",
    "dates",
    "fixedKey",
    "version",
    "pipeline",
    "startAt",
    "paused"
  };
  private static final List<String> FORMATS = List.of(JSON, CONNECT, DEBEZIUM, "avro", "protobuf");

  /**
   * The units of dates and the format of keys. Either all {@code dates} have a unit, or none has.
   */
  public record SourceRules(
      @BsonProperty("units") List<PathUnit> units,
      @BsonProperty("keyFormat") @Nullable KeyFormat keyFormat) {}

  public record PathUnit(@BsonProperty("path") String path, @BsonProperty("unit") EpochUnit unit) {}

  /** Throws on an unknown format, since reading it as another format would reject every record. */
  public SourceSpec {
    if (!FORMATS.contains(format)) {
      throw new UnreadableFormat("The source format '%s'".formatted(format));
    }
  }

  /** Refuses a bad definition, and one that a cluster of this {@link FormatLevel} cannot store. */
  public static SourceSpec parse(BsonValue definition, int level) {
    Members source = Members.of("the source", definition, FIELDS);
    String topic = source.string("topic").orElseThrow(() -> source.missing("topic"));
    if (!TOPIC.matcher(topic).matches()) {
      throw invalid(
          "%s cannot be a Kafka topic, whose name is up to 249 letters, digits, '.', '_' and '-'."
              .formatted(Excerpt.of(new BsonString(topic))));
    }
    String format = source.string("format").orElse(JSON);
    if (!FORMATS.contains(format)) {
      throw invalid(
          "The source format %s is not supported. Use 'json', 'avro', 'protobuf', 'connect' or 'debezium'."
              .formatted(Excerpt.of(new BsonString(format))));
    }
    Optional<String> id = source.string("id");
    id.filter(text -> !text.equals(KEY) && !text.equals(OFFSET)).ifPresent(FieldPath::parse);
    Optional<String> version = source.string("version");
    version.ifPresent(FieldPath::parse);
    BsonValue dates = source.value("dates").orElseGet(BsonArray::new);
    SourceRules rules =
        new SourceRules(
            unitsIn(dates),
            source
                .value("keyFormat")
                .map(name -> oneOf(KeyFormat.values(), name, "'keyFormat'"))
                .orElse(null));
    BsonArray pipeline = source.array("pipeline").filter(stages -> !stages.isEmpty()).orElse(null);
    if (pipeline != null) RecordStages.parse(pipeline);
    BsonValue startAt =
        source.value("startAt").flatMap(given -> startOf("'startAt'", given)).orElse(null);
    Boolean paused = source.flag("paused", false) ? Boolean.TRUE : null;
    if (level < FormatLevel.SECOND) {
      if (BINARY_FORMATS.contains(format)) {
        throw upgradeRequired("The format '%s'".formatted(format));
      }
      if (pipeline != null || startAt != null || paused != null) {
        throw upgradeRequired("A source's 'pipeline', 'startAt' or 'paused'");
      }
      if (!rules.units().isEmpty()) throw upgradeRequired("A unit in 'dates'");
      if (rules.keyFormat() != null) throw upgradeRequired("'keyFormat'");
    }
    return new SourceSpec(
        topic,
        id.orElse(null),
        format,
        dates.isArray()
            ? dates.asArray().stream().map(SourceSpec::datePath).distinct().sorted().toList()
            : rules.units().stream().map(PathUnit::path).toList(),
        source.flag("fixedKey", false),
        version.orElse(null),
        level < FormatLevel.SECOND ? null : rules,
        pipeline,
        startAt,
        paused);
  }

  /** Parses a place in a topic into {@link #LATEST} or a date. Empty stands for the beginning. */
  public static Optional<BsonValue> startOf(String field, BsonValue given) {
    if (given.equals(EARLIEST)) return Optional.empty();
    if (given.equals(LATEST) || given.isDateTime()) return Optional.of(given);
    OptionalLong date =
        given.isString() ? IsoDates.parse(given.asString().getValue()) : OptionalLong.empty();
    return Optional.of(
        new BsonDateTime(
            date.orElseThrow(
                () ->
                    invalid(
                        "%s is \"earliest\", \"latest\" or a date such as \"2024-05-01T09:30:00Z\", and %s is not."
                            .formatted(field, Excerpt.of(given))))));
  }

  private static List<PathUnit> unitsIn(BsonValue dates) {
    if (dates.isArray()) return List.of();
    if (!dates.isDocument()) {
      throw invalid(
          "'dates' is a list of paths, or an object such as {\"at\": \"seconds\"}, and %s is neither."
              .formatted(Excerpt.of(dates)));
    }
    return dates.asDocument().entrySet().stream()
        .map(
            each ->
                new PathUnit(
                    FieldPath.parse(each.getKey()).toString(),
                    oneOf(EpochUnit.values(), each.getValue(), "A unit in 'dates'")))
        .sorted(Comparator.comparing(PathUnit::path))
        .toList();
  }

  private static <T> T oneOf(T[] choices, BsonValue name, String what) {
    for (T choice : choices) {
      if (new BsonString(choice.toString()).equals(name)) return choice;
    }
    throw invalid(
        "%s is one of %s, and %s is not."
            .formatted(what, Arrays.toString(choices), Excerpt.of(name)));
  }

  private static String datePath(BsonValue path) {
    if (!path.isString()) {
      throw invalid("'dates' lists field paths, and %s is not one.".formatted(Excerpt.of(path)));
    }
    return FieldPath.parse(path.asString().getValue()).toString();
  }

  private static Refusal invalid(String detail) {
    return new Refusal(ErrorCode.INVALID_SOURCE, detail);
  }

  private static Refusal upgradeRequired(String feature) {
    return new Refusal(
        ErrorCode.UPGRADE_REQUIRED,
        "%s needs format level %d. Upgrade or stop the older instances first."
            .formatted(feature, FormatLevel.SECOND));
  }

  /**
   * Refuses a new {@code debezium} source that would never mirror its table, even after an upgrade.
   */
  public void checkCreatable() {
    if (lacksRowIds()) throw upgradeRequired("A 'debezium' source without 'id'");
  }

  /**
   * This source under the first level's rules, which give some records other ids. A setting that
   * needs the later rules brings them.
   */
  public SourceSpec withFirstRules() {
    if (keyFormat().isPresent() || !units().isEmpty()) return this;
    return new SourceSpec(
        topic, id, format, dates, fixedKey, version, null, pipeline, startAt, paused);
  }

  /** This source with the original's rules, so that it gives each record the same id. */
  public SourceSpec withRulesOf(SourceSpec original) {
    return original.hasRules() ? this : withFirstRules();
  }

  public boolean isPaused() {
    return paused != null;
  }

  public boolean needsRegistry() {
    return BINARY_FORMATS.contains(format);
  }

  public boolean hasRules() {
    return rules != null;
  }

  public Optional<KeyFormat> keyFormat() {
    return Optional.ofNullable(rules).map(SourceRules::keyFormat);
  }

  public Optional<EpochUnit> unitOf(String path) {
    return units().stream().filter(each -> each.path().equals(path)).map(PathUnit::unit).findAny();
  }

  private List<PathUnit> units() {
    return rules == null ? List.of() : rules.units();
  }

  /** Whether the id is the table's primary key, taken from the record's key. */
  public boolean hasPrimaryKeyAsId() {
    return isDebezium() && id == null && hasRules();
  }

  /**
   * Whether this is a first-level {@code debezium} source without an id, where each event of a row
   * may become a new document.
   */
  public boolean lacksRowIds() {
    return isDebezium() && id == null && !hasRules();
  }

  /** The path that the id is read from, if it is read from the value. */
  public Optional<FieldPath> idPath() {
    if (id == null) return hasPrimaryKeyAsId() ? Optional.empty() : Optional.of(FieldPath.ID);
    return id.startsWith("$") ? Optional.empty() : Optional.of(FieldPath.parse(id));
  }

  public Optional<FieldPath> versionPath() {
    return Optional.ofNullable(version).map(FieldPath::parse);
  }

  public boolean isDebezium() {
    return format.equals(DEBEZIUM);
  }

  /** Whether its records may be Debezium's, flattened or not, and stand for a table's rows. */
  public boolean mayMirrorTable() {
    return isDebezium() || (format.equals(CONNECT) && !OFFSET.equals(id));
  }

  /** A warning if the source is valid, but probably does not do what the user meant. */
  public Optional<String> warning() {
    if (!lacksRowIds()) return Optional.empty();
    return Optional.of(
        "The source has no 'id', and is from before Sheaf took the record's key as one. Unless the"
            + " table has a column '_id', every update adds a document and every delete is rejected."
            + " To mirror the table, drop the collection and create it again.");
  }

  /**
   * Whether the document has Debezium's placeholders, which {@link UnavailableValues#filled} must
   * replace with stored values.
   */
  public boolean awaitsStored(byte[] document) {
    return mayMirrorTable() && UnavailableValues.areIn(document);
  }

  public BsonDocument describe() {
    BsonDocument description = new BsonDocument("topic", new BsonString(topic));
    if (id != null) description.put("id", new BsonString(id));
    description.put("format", new BsonString(format));
    keyFormat().ifPresent(keys -> description.put("keyFormat", new BsonString(keys.toString())));
    description.put("dates", describeDates());
    description.put("fixedKey", BsonBoolean.valueOf(fixedKey));
    if (version != null) description.put("version", new BsonString(version));
    if (pipeline != null) description.put("pipeline", pipeline);
    if (startAt != null) description.put("startAt", startAt);
    if (paused != null) description.put("paused", BsonBoolean.TRUE);
    return description;
  }

  private BsonValue describeDates() {
    if (units().isEmpty()) return new BsonArray(dates.stream().map(BsonString::new).toList());
    BsonDocument described = new BsonDocument();
    units().forEach(each -> described.put(each.path(), new BsonString(each.unit().toString())));
    return described;
  }

  /** The same source, but its pipeline drops no record. */
  public SourceSpec withoutFilters() {
    BsonArray stages =
        pipeline == null
            ? null
            : new BsonArray(
                pipeline.stream()
                    .filter(stage -> !stage.asDocument().containsKey("$match"))
                    .toList());
    return new SourceSpec(
        topic, id, format, dates, fixedKey, version, rules, stages, startAt, paused);
  }
}
