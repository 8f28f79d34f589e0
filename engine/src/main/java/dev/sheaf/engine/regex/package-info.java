/** MongoDB's regular expressions, run within bounds. */
@NullMarked
package dev.sheaf.engine.regex;

import org.jspecify.annotations.NullMarked;
