/** The command line. */
@NullMarked
package dev.sheaf.api.cli;

import org.jspecify.annotations.NullMarked;
