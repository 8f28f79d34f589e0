package dev.sheaf.engine.geo;

import com.google.common.geometry.R2Rect;
import com.google.common.geometry.R2Vector;
import com.google.common.geometry.S1Angle;
import com.google.common.geometry.S2Cap;
import com.google.common.geometry.S2Cell;
import com.google.common.geometry.S2Point;
import com.google.common.geometry.S2Region;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import org.bson.BsonDocument;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;

/** Where a filter wants a value's shape to be. Immutable. */
public final class Area {
  private final Predicate<Geometry> test;

  /** Every match touches it. It is null for an area of the plane, which has {@link #box}. */
  private final @Nullable S2Region region;

  private final @Nullable R2Rect box;

  Area(S2Region region, Predicate<Geometry> test) {
    this.region = region;
    this.box = null;
    this.test = test;
  }

  /** On the plane, only a single point can match. */
  Area(R2Rect box, Predicate<Position> test) {
    this.region = null;
    this.box = box;
    this.test = shape -> shape.position() != null && test.test(shape.position());
  }

  /** Reads the argument of {@code $geoWithin}. */
  public static Area within(BsonValue argument) {
    Map.Entry<String, BsonValue> given = specifierOf("$geoWithin", argument);
    BsonValue spec = given.getValue();
    List<BsonValue> members = Position.membersOf(spec);
    return switch (given.getKey()) {
      case "$box" -> {
        if (members.size() < 2) throw Geometry.invalid("$box takes two corners", spec);
        R2Rect box = boundsOf(members.stream().limit(2).map(Position::parsePair).toList());
        yield new Area(box, point -> box.contains(new R2Vector(point.x(), point.y())));
      }
      case "$polygon" -> {
        if (members.size() < 3) throw Geometry.invalid("$polygon takes three or more points", spec);
        List<Position> corners = members.stream().map(Position::parsePair).toList();
        yield new Area(boundsOf(corners), point -> encloses(corners, point));
      }
      case "$center" -> {
        double radius = radiusOf(spec);
        yield circle(Position.parsePair(members.get(0)), radius);
      }
      case "$centerSphere" -> {
        double radians = radiusOf(spec);
        yield withinCap(capOf(Position.parsePair(members.get(0)).onSphere(), radians));
      }
      case "$geometry" -> {
        Geometry shape = geometryOf(spec);
        if (shape.polygons().isEmpty()) {
          throw Geometry.invalid("$geoWithin needs a Polygon or a MultiPolygon", spec);
        }
        yield new Area(shape.region(), shape::contains);
      }
      default ->
          throw Geometry.invalid(
              "$geoWithin takes $geometry, $centerSphere, $box, $polygon or $center", argument);
    };
  }

  /** Reads the argument of {@code $geoIntersects}. */
  public static Area intersecting(BsonValue argument) {
    Map.Entry<String, BsonValue> given = specifierOf("$geoIntersects", argument);
    if (!given.getKey().equals("$geometry")) {
      throw Geometry.invalid("$geoIntersects takes $geometry", argument);
    }
    Geometry shape = geometryOf(given.getValue());
    return new Area(shape.region(), shape::intersects);
  }

  /** False for a value that is no shape. */
  public boolean admits(@Nullable BsonValue value) {
    Geometry shape = Geometry.of(value);
    return shape != null && test.test(shape);
  }

  @Nullable S2Region region() {
    return region;
  }

  @Nullable R2Rect box() {
    return box;
  }

  static Area circle(Position centre, double radius) {
    // The margin is for rounding, since the box must not be smaller than the circle.
    double reach = radius + 1e-9 * (radius + Math.abs(centre.x()) + Math.abs(centre.y()));
    return new Area(
        boundsOf(List.of(centre)).expanded(reach), point -> centre.distanceTo(point) <= radius);
  }

  static S2Cap capOf(S2Point centre, double radians) {
    return S2Cap.fromAxisAngle(centre, S1Angle.radians(Math.min(radians, Math.PI)));
  }

  /** A line or a polygon is inside a cap if it keeps away from the rest of the sphere. */
  private static Area withinCap(S2Cap cap) {
    S2Point opposite = S2Point.neg(cap.axis());
    double outside = Math.PI - cap.angle().radians();
    return new Area(
        cap,
        shape ->
            shape.isOnSphere()
                && shape.points().stream()
                    .allMatch(point -> cap.contains(point) || cap.mayIntersect(new S2Cell(point)))
                && new Geometry(null, List.of(), shape.lines(), shape.polygons())
                        .radiansFrom(opposite)
                    >= outside);
  }

  private static Map.Entry<String, BsonValue> specifierOf(String operator, BsonValue argument) {
    List<Map.Entry<String, BsonValue>> given =
        argument instanceof BsonDocument fields
            ? fields.entrySet().stream()
                .filter(each -> !each.getKey().equals("$uniqueDocs"))
                .toList()
            : List.of();
    if (given.size() == 1) return given.get(0);
    throw Geometry.invalid(operator + " takes one shape, such as {\"$geometry\": {...}}", argument);
  }

  private static Geometry geometryOf(BsonValue spec) {
    if (!Position.isLegacy(spec)) return GeoJson.queried(spec);
    Position point = Position.parsePair(spec);
    return new Geometry(point, List.of(point.onSphere()), List.of(), List.of());
  }

  private static double radiusOf(BsonValue circle) {
    List<BsonValue> members = Position.membersOf(circle);
    if (members.size() == 2 && Position.numberOf(members.get(1)) >= 0) {
      return Position.numberOf(members.get(1));
    }
    throw Geometry.invalid("A circle is [centre, radius], with a radius of at least 0", circle);
  }

  private static R2Rect boundsOf(List<Position> points) {
    R2Rect bounds = R2Rect.empty();
    points.forEach(point -> bounds.addPoint(new R2Vector(point.x(), point.y())));
    return bounds;
  }

  /** Counts the edges to the point's right. A corner and an edge along an axis are inside. */
  private static boolean encloses(List<Position> corners, Position point) {
    boolean isInside = false;
    Position from = corners.get(corners.size() - 1);
    for (Position to : corners) {
      boolean isStraight = from.x() == to.x() || from.y() == to.y();
      if (to.distanceTo(point) == 0
          || (isStraight
              && isBetween(point.x(), from.x(), to.x())
              && isBetween(point.y(), from.y(), to.y()))) {
        return true;
      }
      if ((from.y() < point.y()) != (to.y() < point.y())) {
        double crossing =
            (point.y() - from.y()) * (to.x() - from.x()) / (to.y() - from.y()) + from.x();
        isInside ^= point.x() <= crossing && point.x() <= Math.max(from.x(), to.x());
      }
      from = to;
    }
    return isInside;
  }

  private static boolean isBetween(double value, double one, double other) {
    return Math.min(one, other) <= value && value <= Math.max(one, other);
  }
}
