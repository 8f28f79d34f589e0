/** Reads tables as people save them, and writes ones that read back as the same documents. */
@NullMarked
package dev.sheaf.api.file.csv;

import org.jspecify.annotations.NullMarked;
