/** Geospatial queries: shapes on the sphere or the plane, areas, distances and index cells. */
@NullMarked
package dev.sheaf.engine.geo;

import org.jspecify.annotations.NullMarked;
