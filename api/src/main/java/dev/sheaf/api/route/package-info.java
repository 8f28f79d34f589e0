/** The table of routes, with one class for each area. */
@NullMarked
package dev.sheaf.api.route;

import org.jspecify.annotations.NullMarked;
