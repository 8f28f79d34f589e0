package dev.sheaf.engine;

import java.util.Locale;

/**
 * What is wrong with one part of a query. It is finer than an {@link ErrorCode}, since MongoDB's
 * clients expect a number for each such mistake. Other instances know a flaw by its name in lower
 * case.
 */
public enum Flaw {
  NOT_NUMBER,
  NOT_WHOLE,
  NOT_STRING,
  NOT_BOOLEAN,
  NOT_DATE,
  NOT_ARRAY,
  NOT_OBJECT,
  NOT_CONSTANT,
  NOT_EXPRESSION,
  WRONG_TYPE,
  OUT_OF_RANGE,
  OVERFLOW,
  UNKNOWN_VALUE,
  UNCONVERTIBLE,
  MISSING_FIELD,
  WRONG_COUNT,
  EMPTY,
  UNSORTED,
  CONFLICT,
  OVERLAP,
  MISPLACED,
  NO_MATCH,
  UNKNOWN_EXPRESSION,
  UNKNOWN_ACCUMULATOR,
  BAD_VARIABLE_NAME,
  UNDEFINED_VARIABLE,
  EMPTY_NAME,
  TRAILING_DOT,
  DOT_IN_NAME,
  DOLLAR_IN_NAME,
  NUL_IN_NAME,
  TOO_DEEP;

  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT);
  }
}
