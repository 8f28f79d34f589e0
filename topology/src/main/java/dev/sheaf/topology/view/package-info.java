/** What clients can ask about views. The shards' part is in {@code machine}. */
@NullMarked
package dev.sheaf.topology.view;

import org.jspecify.annotations.NullMarked;
