/** Feeds a pipeline's groups from columns, a batch of group ids and values at a time. */
@NullMarked
package dev.sheaf.engine.column.group;

import org.jspecify.annotations.NullMarked;
