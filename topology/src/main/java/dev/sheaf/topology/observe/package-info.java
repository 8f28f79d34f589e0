/** What monitoring reads of one instance. */
@NullMarked
package dev.sheaf.topology.observe;

import org.jspecify.annotations.NullMarked;
