/** The HTTP interface. It translates requests and refusals, and decides nothing about data. */
@NullMarked
package dev.sheaf.api.http;

import org.jspecify.annotations.NullMarked;
