/** One running instance: a node, its HTTP server and its connections to the others. */
@NullMarked
package dev.sheaf.api.instance;

import org.jspecify.annotations.NullMarked;
