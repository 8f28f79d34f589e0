/** How a block's parts lie in its file. Start with {@code SegmentFile}. */
@NullMarked
package dev.sheaf.engine.column.segment;

import org.jspecify.annotations.NullMarked;
