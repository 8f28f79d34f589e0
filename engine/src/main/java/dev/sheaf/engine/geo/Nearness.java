package dev.sheaf.engine.geo;

import static java.util.Objects.requireNonNull;

import com.google.common.geometry.S2Point;
import dev.sheaf.engine.ErrorCode;
import dev.sheaf.engine.Flaw;
import dev.sheaf.engine.Refusal;
import dev.sheaf.engine.value.DocumentScore;
import dev.sheaf.engine.value.Documents;
import dev.sheaf.engine.value.FieldPath;
import dev.sheaf.engine.value.Members;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Stream;
import org.bson.BsonArray;
import org.bson.BsonBoolean;
import org.bson.BsonDocument;
import org.bson.BsonDouble;
import org.bson.BsonNull;
import org.bson.BsonString;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;

/**
 * What {@code $near}, {@code $nearSphere} and {@code $geoNear} ask: how far a document is from a
 * centre. Where a document has several shapes at the path, the nearest counts.
 */
public final class Nearness implements DocumentScore {
  /** The condition that some shape is within the greatest distance. It takes {@link #spec}. */
  public static final String IN_REACH = "$_geoReach";

  /** The expressions for a document's distance, and for its nearest shape. They take it too. */
  public static final String DISTANCE = "$_geoDistance";

  public static final String LOCATION = "$_geoLocation";

  /** MongoDB's radius of the Earth. */
  private static final double EARTH_METRES = 6_378_100;

  /** A cap that is too tight by a rounding would make an index miss a match. */
  private static final double MARGIN_RADIANS = 1e-7;

  /** How distances are measured. */
  private enum DistanceUnit {
    PLANE,
    RADIANS,
    METRES
  }

  private final FieldPath path;
  private final Position centre;
  private final DistanceUnit measure;
  private final double least;
  private final double most;
  private final @Nullable S2Point onSphere;

  private Nearness(
      FieldPath path, Position centre, DistanceUnit measure, double least, double most) {
    this.path = path;
    this.centre = centre;
    this.measure = measure;
    this.least = least;
    this.most = most;
    this.onSphere = measure == DistanceUnit.PLANE ? null : centre.onSphere();
  }

  /** GeoJSON is measured in metres, and bare coordinates in their own unit or in radians. */
  public static Nearness of(
      FieldPath path, BsonValue point, boolean spherical, double least, double most) {
    return Position.isLegacy(point)
        ? new Nearness(
            path,
            Position.parsePair(point),
            spherical ? DistanceUnit.RADIANS : DistanceUnit.PLANE,
            least,
            most)
        : new Nearness(path, GeoJson.centre(point), DistanceUnit.METRES, least, most);
  }

  /** The operator among a field's conditions that asks for nearness, if any. */
  public static Optional<String> operatorIn(BsonDocument conditions) {
    return Stream.of("$near", "$nearSphere", "$geoNear").filter(conditions::containsKey).findAny();
  }

  /** The distances stand inside the operator after a $geometry, and otherwise beside it. */
  public static Nearness ofConditions(FieldPath path, BsonDocument conditions) {
    String operator = operatorIn(conditions).orElseThrow();
    BsonValue point = conditions.get(operator, BsonNull.VALUE);
    if (!point.isArray() && !point.isDocument()) {
      throw Geometry.invalid(operator + " takes a point", point);
    }
    BsonDocument limits = Documents.shallowCopy(conditions);
    limits.remove(operator);
    boolean isNested = point instanceof BsonDocument inner && inner.containsKey("$geometry");
    if (isNested) {
      if (!limits.isEmpty()) {
        throw Geometry.invalid("With $geometry, distances go inside " + operator, conditions)
            .at(operatorIn(limits).isPresent() ? operator : "beside")
            .within(operator);
      }
      limits = Documents.shallowCopy(point.asDocument());
      point = requireNonNull(limits.remove("$geometry"));
      if (Position.isLegacy(point)) point = new BsonDocument("coordinates", point);
    } else if (point instanceof BsonArray three && three.size() == 3) {
      limits.putIfAbsent("$maxDistance", three.get(2));
      point = new BsonArray(three.subList(0, 2));
    }
    limits.remove("$uniqueDocs");
    try {
      double least = distanceIn(limits, "$minDistance", 0);
      double most = distanceIn(limits, "$maxDistance", Double.POSITIVE_INFINITY);
      if (!limits.isEmpty()) {
        throw Geometry.invalid(operator + " goes with $minDistance and $maxDistance only", limits)
            .at("beside");
      }
      return of(path, point, operator.equals("$nearSphere"), least, most);
    } catch (Refusal refusal) {
      throw refusal.within(isNested ? "$geometry" : operator);
    }
  }

  private static double distanceIn(BsonDocument limits, String name, double otherwise) {
    BsonValue given = limits.remove(name);
    return given == null ? otherwise : distanceOf(name, given);
  }

  /** Refuses anything but a number of at least 0. */
  public static double distanceOf(String name, BsonValue given) {
    if (Position.numberOf(given) >= 0) return Position.numberOf(given);
    throw Geometry.invalid(name + " must be a number of at least 0", given)
        .because(Position.isNumber(given) ? Flaw.OUT_OF_RANGE : Flaw.NOT_NUMBER)
        .at(name);
  }

  /** Reads what {@link #spec} wrote. */
  public static Nearness parse(BsonValue spec) {
    Members parts = Members.of("a distance", spec, "path", "from", "spherical", "least", "most");
    Function<String, BsonValue> part =
        name -> parts.value(name).orElseThrow(() -> parts.missing(name));
    return of(
        parts.path("path").orElseThrow(() -> parts.missing("path")),
        part.apply("from"),
        parts.flag("spherical", false),
        distanceOf("least", part.apply("least")),
        distanceOf("most", part.apply("most")));
  }

  public BsonDocument spec() {
    return new BsonDocument("path", new BsonString(path.toString()))
        .append(
            "from",
            measure == DistanceUnit.METRES
                ? new BsonDocument("coordinates", centre.toBson())
                : centre.toBson())
        .append("spherical", BsonBoolean.valueOf(measure != DistanceUnit.PLANE))
        .append("least", new BsonDouble(least))
        .append("most", new BsonDouble(most));
  }

  /** The filter for the documents whose distance is within the limits. */
  public BsonDocument asFilter() {
    BsonDocument filter = new BsonDocument(path.toString(), new BsonDocument(IN_REACH, spec()));
    if (least == 0) return filter;
    return filter.append(
        "$expr",
        new BsonDocument("$gte", new BsonArray(List.of(asSortKey(), new BsonDouble(least)))));
  }

  /** As in MongoDB, the index says whether the field holds points of the plane or the sphere. */
  public void checkServedBy(List<GeoIndex> indexes) {
    if (indexes.stream()
        .anyMatch(
            index ->
                index.paths().contains(path)
                    && measure
                        != (index.isSpherical() ? DistanceUnit.PLANE : DistanceUnit.METRES))) {
      return;
    }
    throw new Refusal(
        ErrorCode.GEO_INDEX_REQUIRED,
        "This search by distance needs the index {\"%s\": \"%s\"}. A GeoJSON point takes 2dsphere, and bare coordinates take 2d unless the search is spherical."
            .formatted(path, measure == DistanceUnit.PLANE ? "2d" : "2dsphere"));
  }

  /** Where a shape is near enough. */
  public Area reach() {
    if (onSphere == null) return Area.circle(centre, most);
    return new Area(
        Area.capOf(onSphere, most / unit() + MARGIN_RADIANS),
        shape -> shape.isOnSphere() && distanceTo(shape) <= most);
  }

  /** Infinite for a document with no shape. */
  public double distanceOf(BsonDocument document) {
    return nearestIn(document).distance();
  }

  public BsonValue locationIn(BsonDocument document) {
    return nearestIn(document).value();
  }

  @Override
  public double scoreOf(BsonDocument document) {
    return -distanceOf(document);
  }

  @Override
  public BsonDocument asSortKey() {
    return new BsonDocument(DISTANCE, spec());
  }

  private record Location(BsonValue value, double distance) {}

  private Location nearestIn(BsonDocument document) {
    List<Location> all = new ArrayList<>();
    Geometry.forEach(
        path, document, (shape, value) -> all.add(new Location(value, distanceTo(shape))));
    return all.stream()
        .min(Comparator.comparingDouble(Location::distance))
        .orElse(new Location(BsonNull.VALUE, Double.POSITIVE_INFINITY));
  }

  private double distanceTo(Geometry shape) {
    if (onSphere != null) return shape.radiansFrom(onSphere) * unit();
    Position point = shape.position();
    return point == null ? Double.POSITIVE_INFINITY : centre.distanceTo(point);
  }

  private double unit() {
    return measure == DistanceUnit.METRES ? EARTH_METRES : 1;
  }
}
