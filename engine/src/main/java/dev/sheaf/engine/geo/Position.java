package dev.sheaf.engine.geo;

import com.google.common.geometry.S2LatLng;
import com.google.common.geometry.S2Point;
import dev.sheaf.engine.value.TypeRank;
import dev.sheaf.engine.value.Values;
import java.util.List;
import org.bson.BsonArray;
import org.bson.BsonDocument;
import org.bson.BsonDouble;
import org.bson.BsonNumber;
import org.bson.BsonValue;

/** A point on the plane. On the sphere, {@code x} is its longitude and {@code y} its latitude. */
record Position(double x, double y) {
  /** From an array or an object of exactly two numbers. */
  static Position parsePair(BsonValue pair) {
    if (membersOf(pair).size() > 2) {
      throw Geometry.invalid("A point here is just two numbers", pair);
    }
    return parse(pair);
  }

  /** Ignores what follows the two numbers, such as an altitude. */
  static Position parse(BsonValue point) {
    List<BsonValue> members = membersOf(point);
    if (members.size() < 2 || !isFinite(members.get(0)) || !isFinite(members.get(1))) {
      throw Geometry.invalid("A point is two finite numbers, as in [longitude, latitude]", point);
    }
    return new Position(numberOf(members.get(0)), numberOf(members.get(1)));
  }

  /** Whether the value is written as bare coordinates, and not as GeoJSON. */
  static boolean isLegacy(BsonValue value) {
    return value.isArray()
        || (value instanceof BsonDocument fields
            && !fields.isEmpty()
            && isNumber(fields.values().iterator().next()));
  }

  /** An array's items or an object's values. Any other value has none. */
  static List<BsonValue> membersOf(BsonValue value) {
    if (value instanceof BsonArray items) return items.getValues();
    return value instanceof BsonDocument fields ? List.copyOf(fields.values()) : List.of();
  }

  static boolean isNumber(BsonValue value) {
    return Values.rankOf(value) == TypeRank.NUMBER;
  }

  /** NaN for what is not a number. */
  static double numberOf(BsonValue value) {
    return value instanceof BsonNumber number ? number.doubleValue() : Double.NaN;
  }

  private static boolean isFinite(BsonValue value) {
    return Double.isFinite(numberOf(value));
  }

  boolean isOnSphere() {
    return Math.abs(x) <= 180 && Math.abs(y) <= 90;
  }

  S2Point onSphere() {
    if (!isOnSphere()) {
      throw Geometry.invalid(
          "A longitude is from -180 to 180 and comes first, and a latitude is from -90 to 90",
          toBson());
    }
    return S2LatLng.fromDegrees(y, x).normalized().toPoint();
  }

  double distanceTo(Position other) {
    return Math.hypot(x - other.x, y - other.y);
  }

  BsonArray toBson() {
    return new BsonArray(List.of(new BsonDouble(x), new BsonDouble(y)));
  }
}
