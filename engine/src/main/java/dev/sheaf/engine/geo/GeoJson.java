package dev.sheaf.engine.geo;

import com.google.common.geometry.S2Loop;
import com.google.common.geometry.S2Point;
import com.google.common.geometry.S2Polygon;
import com.google.common.geometry.S2Polyline;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import org.bson.BsonArray;
import org.bson.BsonDocument;
import org.bson.BsonNull;
import org.bson.BsonString;
import org.bson.BsonValue;

/** Reads a GeoJSON geometry, and refuses one that MongoDB would. */
final class GeoJson {
  private static final Set<String> USUAL_SYSTEMS =
      Set.of("urn:ogc:def:crs:OGC:1.3:CRS84", "EPSG:4326");

  /** A ring encloses the smaller of its two sides. Under this system, it encloses its left side. */
  private static final String STRICT_WINDING = "urn:x-mongodb:crs:strictwinding:EPSG:4326";

  private final List<S2Point> points = new ArrayList<>();
  private final List<S2Polyline> lines = new ArrayList<>();
  private final List<S2Polygon> polygons = new ArrayList<>();

  private GeoJson() {}

  static Geometry stored(BsonValue geometry) {
    if (isStrict(geometry)) {
      throw Geometry.invalid("Strict winding is for a query's polygon", geometry);
    }
    return queried(geometry);
  }

  static Geometry queried(BsonValue geometry) {
    GeoJson parts = new GeoJson();
    if (typeOf(geometry).equals("GeometryCollection")) {
      itemsOf(member(geometry, "geometries"), "'geometries'").forEach(parts::add);
    } else {
      parts.add(geometry);
    }
    return new Geometry(
        typeOf(geometry).equals("Point") ? Position.parse(member(geometry, "coordinates")) : null,
        parts.points,
        parts.lines,
        parts.polygons);
  }

  /** Like MongoDB, this does not look at the type of a point to measure from. */
  static Position centre(BsonValue point) {
    if (isStrict(point)) throw Geometry.invalid("Strict winding is for a polygon", point);
    return Position.parse(member(point, "coordinates"));
  }

  private void add(BsonValue geometry) {
    String type = typeOf(geometry);
    BsonValue coordinates = member(geometry, "coordinates");
    if (isStrict(geometry)) {
      if (!type.equals("Polygon") || itemsOf(coordinates, "A polygon").size() > 1) {
        throw Geometry.invalid("Strict winding is for a polygon of one ring", geometry);
      }
      polygons.add(new S2Polygon(ring(coordinates.asArray().get(0))));
      return;
    }
    Consumer<BsonValue> part =
        switch (type) {
          case "Point", "MultiPoint" -> each -> points.add(Position.parse(each).onSphere());
          case "LineString", "MultiLineString" -> each -> lines.add(line(each));
          case "Polygon", "MultiPolygon" -> each -> polygons.add(polygon(each));
          default ->
              throw Geometry.invalid(
                  "A GeoJSON type is Point, LineString, Polygon, one of those after Multi, or a GeometryCollection of them",
                  geometry);
        };
    (type.startsWith("Multi") ? itemsOf(coordinates, "A " + type) : List.of(coordinates))
        .forEach(part);
  }

  private static S2Polyline line(BsonValue coordinates) {
    List<S2Point> vertices = verticesOf(coordinates);
    if (vertices.size() < 2) {
      throw Geometry.invalid("A line needs two different points", coordinates);
    }
    return new S2Polyline(vertices);
  }

  private static S2Polygon polygon(BsonValue coordinates) {
    List<S2Loop> rings = new ArrayList<>();
    for (BsonValue each : itemsOf(coordinates, "A polygon")) {
      S2Loop ring = ring(each);
      ring.normalize();
      if (!rings.isEmpty() && !isHoleOf(rings.get(0), ring)) {
        throw Geometry.invalid("A hole must lie inside its polygon's first ring", each);
      }
      rings.add(ring);
    }
    if (rings.size() == 1) return new S2Polygon(rings.get(0));
    S2Polygon polygon = new S2Polygon(rings);
    if (!polygon.isValid() || polygon.getLoops().stream().anyMatch(ring -> ring.depth() > 1)) {
      throw Geometry.invalid("A polygon's holes must lie apart", coordinates);
    }
    return polygon;
  }

  private static boolean isHoleOf(S2Loop shell, S2Loop hole) {
    Set<S2Point> corners = new HashSet<>(hole.vertices());
    return shell.contains(hole) && shell.vertices().stream().filter(corners::contains).count() < 2;
  }

  private static S2Loop ring(BsonValue coordinates) {
    List<S2Point> vertices = verticesOf(coordinates);
    if (vertices.size() < 4 || !vertices.get(0).equalsPoint(vertices.get(vertices.size() - 1))) {
      throw Geometry.invalid(
          "A ring needs three different points, and must end where it starts", coordinates);
    }
    S2Loop ring = new S2Loop(vertices.subList(0, vertices.size() - 1));
    if (!ring.isValid() || new HashSet<>(vertices).size() < ring.numVertices()) {
      throw Geometry.invalid("A ring must not cross or touch itself", coordinates);
    }
    return ring;
  }

  /** A point that repeats the one before it is left out. */
  private static List<S2Point> verticesOf(BsonValue coordinates) {
    List<S2Point> vertices = new ArrayList<>();
    for (BsonValue each : itemsOf(coordinates, "A line or a ring")) {
      if (!each.isArray()) throw Geometry.invalid("A vertex is [longitude, latitude]", each);
      S2Point vertex = Position.parse(each).onSphere();
      if (vertices.isEmpty() || !vertex.equalsPoint(vertices.get(vertices.size() - 1))) {
        vertices.add(vertex);
      }
    }
    return vertices;
  }

  private static boolean isStrict(BsonValue geometry) {
    if (!(geometry instanceof BsonDocument fields) || !fields.containsKey("crs")) return false;
    BsonValue system = member(geometry, "crs");
    String name =
        member(member(system, "properties"), "name") instanceof BsonString text
            ? text.getValue()
            : "";
    if (!typeOf(system).equals("name")
        || !(USUAL_SYSTEMS.contains(name) || name.equals(STRICT_WINDING))) {
      throw Geometry.invalid("'crs' must name EPSG:4326 or " + STRICT_WINDING, system);
    }
    return name.equals(STRICT_WINDING);
  }

  private static List<BsonValue> itemsOf(BsonValue value, String what) {
    if (value instanceof BsonArray items && !items.isEmpty()) return items.getValues();
    throw Geometry.invalid(what + " needs an array that is not empty", value);
  }

  private static String typeOf(BsonValue geometry) {
    return member(geometry, "type") instanceof BsonString type ? type.getValue() : "";
  }

  private static BsonValue member(BsonValue object, String name) {
    return object instanceof BsonDocument fields
        ? fields.get(name, BsonNull.VALUE)
        : BsonNull.VALUE;
  }
}
