/** The API's description of itself. */
@NullMarked
package dev.sheaf.api.openapi;

import org.jspecify.annotations.NullMarked;
