package dev.sheaf.engine.geo;

import com.google.common.geometry.S2Cell;
import com.google.common.geometry.S2Point;
import com.google.common.geometry.S2Polygon;
import com.google.common.geometry.S2Polyline;
import com.google.common.geometry.S2Region;
import com.google.common.geometry.S2RegionUnion;
import dev.sheaf.engine.ErrorCode;
import dev.sheaf.engine.Refusal;
import dev.sheaf.engine.value.Documents;
import dev.sheaf.engine.value.Excerpt;
import dev.sheaf.engine.value.FieldPath;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.bson.BsonArray;
import org.bson.BsonDocument;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;

/**
 * A geometry as its parts on the sphere. A point is taken as the smallest cell that holds it, about
 * a centimetre wide, so that one on a boundary touches both sides.
 *
 * @param position where it is on the plane, if it is a single point. If that is no longitude and
 *     latitude, it has no parts.
 */
record Geometry(
    @Nullable Position position,
    List<S2Point> points,
    List<S2Polyline> lines,
    List<S2Polygon> polygons) {

  /** About 6 mm, within which two places are the same. An index searches further than this. */
  private static final double TOLERANCE_RADIANS = 1e-9;

  static Geometry at(Position position) {
    return new Geometry(
        position,
        position.isOnSphere() ? List.of(position.onSphere()) : List.of(),
        List.of(),
        List.of());
  }

  /** Reads a document's value, which is GeoJSON or bare coordinates. */
  static Geometry parse(BsonValue stored) {
    return Position.isLegacy(stored) ? at(Position.parse(stored)) : GeoJson.stored(stored);
  }

  /** Null if the value is no shape. */
  static @Nullable Geometry of(@Nullable BsonValue stored) {
    if (stored == null || !(stored.isArray() || stored.isDocument())) return null;
    try {
      return parse(stored);
    } catch (Refusal noShape) {
      return null;
    }
  }

  /** The values that a path reaches, through any arrays on its way. */
  static List<BsonValue> valuesAt(FieldPath path, BsonDocument document) {
    List<BsonValue> found = new ArrayList<>();
    collect(path, 0, document, found);
    return found;
  }

  private static void collect(FieldPath path, int part, BsonValue value, List<BsonValue> found) {
    if (part == path.length()) {
      found.add(value);
    } else if (value instanceof BsonDocument fields) {
      BsonValue member = Documents.member(fields, path, part);
      if (member != null) collect(path, part + 1, member, found);
    } else if (value instanceof BsonArray items) {
      int position = 0;
      for (BsonValue item : items) {
        if (item.isDocument()) collect(path, part, item, found);
        if (position++ == path.arrayIndex(part)) collect(path, part + 1, item, found);
      }
    }
  }

  /** Visits each shape that a filter on the path is tried on, with the value that spells it. */
  static void forEach(
      FieldPath path, BsonDocument document, BiConsumer<Geometry, BsonValue> visitor) {
    Consumer<BsonValue> visit =
        value -> {
          Geometry shape = of(value);
          if (shape != null) visitor.accept(shape, value);
        };
    for (BsonValue value : valuesAt(path, document)) {
      visit.accept(value);
      if (value instanceof BsonArray items) items.forEach(visit);
    }
  }

  static Refusal invalid(String rule, BsonValue given) {
    return new Refusal(
        ErrorCode.INVALID_GEOMETRY, "%s, but got %s.".formatted(rule, Excerpt.of(given)));
  }

  boolean isOnSphere() {
    return position == null || position.isOnSphere();
  }

  S2Region region() {
    List<S2Region> parts = new ArrayList<>(lines);
    parts.addAll(polygons);
    points.forEach(point -> parts.add(new S2Cell(point)));
    return new S2RegionUnion(parts);
  }

  /** Whether each part of the other lies within one of this shape's polygons. */
  boolean contains(Geometry other) {
    return other.isOnSphere()
        && other.points.stream().allMatch(point -> anyPolygon(each -> covers(each, point)))
        && other.lines.stream().allMatch(line -> anyPolygon(each -> covers(each, line)))
        && other.polygons.stream().allMatch(inner -> anyPolygon(each -> each.contains(inner)));
  }

  boolean intersects(Geometry other) {
    return other.points.stream().anyMatch(this::touches)
        || points.stream().anyMatch(other::touches)
        || other.lines.stream().anyMatch(this::crosses)
        || lines.stream().anyMatch(other::crosses)
        || other.polygons.stream().anyMatch(polygon -> anyPolygon(polygon::intersects));
  }

  /** The angle to its nearest point, which is 0 inside a polygon. */
  double radiansFrom(S2Point from) {
    double least = Double.POSITIVE_INFINITY;
    for (S2Point point : points) least = Math.min(least, from.angle(point));
    for (S2Polyline line : lines) least = Math.min(least, from.angle(line.project(from)));
    for (S2Polygon each : polygons) least = Math.min(least, each.getDistance(from).radians());
    return least;
  }

  private boolean touches(S2Point point) {
    S2Cell cell = new S2Cell(point);
    return points.stream().anyMatch(own -> own.angle(point) <= TOLERANCE_RADIANS)
        || lines.stream().anyMatch(line -> line.mayIntersect(cell))
        || anyPolygon(polygon -> covers(polygon, point));
  }

  private boolean crosses(S2Polyline line) {
    return lines.stream().anyMatch(line::intersects)
        || anyPolygon(polygon -> !polygon.intersectWithPolyline(line).isEmpty());
  }

  private boolean anyPolygon(Predicate<S2Polygon> test) {
    return polygons.stream().anyMatch(test);
  }

  private static boolean covers(S2Polygon polygon, S2Point point) {
    return polygon.contains(point) || polygon.mayIntersect(new S2Cell(point));
  }

  private static boolean covers(S2Polygon polygon, S2Polyline line) {
    return polygon.subtractFromPolyline(line).stream()
        .allMatch(outside -> outside.getArclengthAngle().radians() <= TOLERANCE_RADIANS);
  }
}
