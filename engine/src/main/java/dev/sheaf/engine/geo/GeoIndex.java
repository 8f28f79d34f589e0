package dev.sheaf.engine.geo;

import static java.util.Objects.requireNonNull;

import com.google.common.geometry.R2Rect;
import com.google.common.geometry.R2Vector;
import com.google.common.geometry.S1Angle;
import com.google.common.geometry.S2CellId;
import com.google.common.geometry.S2CellUnion;
import com.google.common.geometry.S2LatLngRect;
import com.google.common.geometry.S2Region;
import com.google.common.geometry.S2RegionCoverer;
import dev.sheaf.engine.ErrorCode;
import dev.sheaf.engine.Flaw;
import dev.sheaf.engine.Refusal;
import dev.sheaf.engine.value.FieldPath;
import dev.sheaf.engine.value.Members;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import org.bson.BsonArray;
import org.bson.BsonDocument;
import org.bson.BsonInt32;
import org.bson.BsonValue;

/**
 * A {@code 2dsphere} or {@code 2d} index. Its entries are the ids of the S2 cells that cover the
 * shapes in its first geospatial field. A cell's descendants have the ids around its own, so a
 * search reads a range for each cell that covers its area, and one id for each of their ancestors.
 * The plane is squeezed into one face of S2's cube, so that it has cells too.
 *
 * @param paths its geospatial fields
 * @param min with {@code max}, the limits of a {@code 2d} index's coordinates
 * @param options those that were given
 */
public record GeoIndex(
    boolean isSpherical, List<FieldPath> paths, double min, double max, BsonDocument options) {
  public static final List<String> OPTIONS = List.of("min", "max", "bits", "2dsphereIndexVersion");

  /** More cells fit a shape better, but each is an entry to write or a range to read. */
  private static final S2RegionCoverer COVERER = S2RegionCoverer.builder().setMaxCells(8).build();

  /** Shapes that meet just on a cell's edge could otherwise be put on its two sides. */
  private static final S1Angle MARGIN = S1Angle.radians(1e-8);

  private static final int MARGIN_LEVELS = 2;
  private static final int FACE_WIDTH = 1 << S2CellId.MAX_LEVEL;
  private static final int PLANE_CELLS_ACROSS = 4;

  /** The cells with ids from the first to the last. */
  public record CellRange(long first, long last) {}

  public static GeoIndex parse(boolean isSpherical, List<FieldPath> paths, Members definition) {
    BsonDocument options = new BsonDocument();
    for (String name : OPTIONS) {
      definition.value(name).ifPresent(value -> options.put(name, value));
      if (!Position.isNumber(options.get(name, new BsonInt32(0)))) {
        throw definition.wrongType(name, "a number").because(Flaw.NOT_NUMBER);
      }
    }
    // These two tune MongoDB's own cells. They are kept so that a dump has them again.
    checkRange(definition, "bits", 32);
    checkRange(definition, "2dsphereIndexVersion", 3);
    double min = Position.numberOf(options.get("min", new BsonInt32(-180)));
    double max = Position.numberOf(options.get("max", new BsonInt32(180)));
    if (!(min < max)) throw new Refusal(ErrorCode.INVALID_INDEX, "'min' must be below 'max'.");
    return new GeoIndex(isSpherical, paths, min, max, options);
  }

  private static void checkRange(Members definition, String name, int most) {
    double given = definition.value(name).map(Position::numberOf).orElse(1.0);
    if (!(given >= 1 && given <= most)) {
      throw definition.wrongType(name, "from 1 to " + most).because(Flaw.OUT_OF_RANGE);
    }
  }

  /** Refuses a document whose field holds anything but shapes, null or an empty array. */
  public List<Long> cellsOf(BsonDocument document) {
    paths.forEach(path -> Geometry.valuesAt(path, document).forEach(value -> check(path, value)));
    Set<Long> cells = new TreeSet<>();
    Geometry.forEach(
        paths.get(0),
        document,
        (shape, value) -> cover(shape).forEach(cell -> cells.add(cell.id())));
    return List.copyOf(cells);
  }

  private void check(FieldPath path, BsonValue value) {
    boolean isList =
        value instanceof BsonArray items && (items.isEmpty() || !Position.isNumber(items.get(0)));
    try {
      (isList ? value.asArray() : List.of(value)).forEach(this::checkShape);
    } catch (Refusal refusal) {
      throw new Refusal(
              ErrorCode.CANNOT_INDEX,
              "The geospatial index on '%s' cannot hold the document. %s"
                  .formatted(path, refusal.detail()))
          .at(refusal.members().containsKey(Refusal.FLAW) ? "bounds" : "shape")
          .within(isSpherical ? "2dsphere" : "2d");
    }
  }

  private void checkShape(BsonValue value) {
    if (isSpherical) {
      Position point = value.isNull() ? null : Geometry.parse(value).position();
      if (point != null) point.onSphere();
    } else if (!Position.membersOf(value).isEmpty()) {
      Position point = Position.parse(value);
      if (Math.min(point.x(), point.y()) < min || Math.max(point.x(), point.y()) > max) {
        throw Geometry.invalid("Coordinates must be from %s to %s".formatted(min, max), value)
            .because(Flaw.OUT_OF_RANGE);
      }
    }
  }

  private List<S2CellId> cover(Geometry shape) {
    Position point = shape.position();
    if (point == null) return COVERER.getCovering(shape.region()).cellIds();
    if (isSpherical) return shape.points().stream().map(S2CellId::fromPoint).toList();
    return List.of(S2CellId.fromFaceIJ(0, squeezed(point.x()), squeezed(point.y())));
  }

  /** Where the entries of the area's matches lie, or empty if that kind of index cannot tell. */
  public static Optional<List<CellRange>> rangesOf(Area area, boolean isSpherical) {
    S2Region region = area.region();
    if (isSpherical) return Optional.ofNullable(region).map(GeoIndex::rangesOnSphere);
    return Optional.of(
        rangesOnPlane(region == null ? requireNonNull(area.box()) : boxOf(region.getRectBound())));
  }

  private static List<CellRange> rangesOnSphere(S2Region region) {
    S2CellUnion cells = COVERER.getCovering(region);
    cells.expand(MARGIN, MARGIN_LEVELS);
    Set<CellRange> ranges = new HashSet<>();
    for (S2CellId cell : cells) {
      ranges.add(rangeOf(cell));
      for (int level = 0; level < cell.level(); level++) {
        ranges.add(new CellRange(cell.parent(level).id(), cell.parent(level).id()));
      }
    }
    return List.copyOf(ranges);
  }

  private static List<CellRange> rangesOnPlane(R2Rect box) {
    int left = squeezed(box.x().lo());
    int right = squeezed(box.x().hi());
    int bottom = squeezed(box.y().lo());
    int top = squeezed(box.y().hi());
    int shift = 0;
    while (Math.max(right - left, top - bottom) >> shift >= PLANE_CELLS_ACROSS) shift++;
    List<CellRange> ranges = new ArrayList<>();
    for (int i = left >> shift; i <= right >> shift; i++) {
      for (int j = bottom >> shift; j <= top >> shift; j++) {
        ranges.add(
            rangeOf(
                S2CellId.fromFaceIJ(0, i << shift, j << shift).parent(S2CellId.MAX_LEVEL - shift)));
      }
    }
    return ranges;
  }

  /** Near the 180th meridian, a match's longitude may have either sign. */
  private static R2Rect boxOf(S2LatLngRect tight) {
    S2LatLngRect bounds = tight.expandedByDistance(MARGIN);
    boolean wraps = bounds.lng().isInverted() || bounds.lng().contains(Math.PI);
    return R2Rect.fromPointPair(
        new R2Vector(wraps ? -180 : bounds.lngLo().degrees(), bounds.latLo().degrees()),
        new R2Vector(wraps ? 180 : bounds.lngHi().degrees(), bounds.latHi().degrees()));
  }

  private static CellRange rangeOf(S2CellId cell) {
    return new CellRange(cell.rangeMin().id(), cell.rangeMax().id());
  }

  /** Keeps the order of all numbers, and is finest for those as large as degrees. */
  private static int squeezed(double coordinate) {
    double share = StrictMath.atan(coordinate / 180) / Math.PI + 0.5;
    return (int) Math.min(FACE_WIDTH - 1, share * FACE_WIDTH);
  }
}
