package dev.sheaf.engine.json;

import java.time.LocalDate;
import java.time.Month;
import java.time.Year;
import java.util.OptionalLong;

/**
 * Reads ISO-8601 dates, by hand because every ingested record may hold several. The form is {@code
 * 2024-02-29}, then optionally {@code T} or a space, {@code 13:05}, seconds, a fraction and an
 * offset ({@code Z}, {@code +09}, {@code +0900} or {@code +09:00}). Without an offset the time is
 * UTC, and digits past the millisecond are dropped.
 */
public final class IsoDates {
  private static final int MAX_OFFSET_HOURS = 18;

  private final String text;
  private int position;
  private boolean malformed;

  private IsoDates(String text) {
    this.text = text;
  }

  /** Milliseconds since the epoch, or empty if the text is no such date. */
  public static OptionalLong parse(String text) {
    IsoDates reader = new IsoDates(text);
    long millis = reader.epochDay() * 86_400_000;
    if (reader.take('T') || reader.take('t') || reader.take(' ')) {
      millis += reader.millisOfDay() - reader.offsetMinutes() * 60_000L;
    }
    return reader.malformed || reader.position < text.length()
        ? OptionalLong.empty()
        : OptionalLong.of(millis);
  }

  private long epochDay() {
    int year = number(4, 0, 9999);
    expect('-');
    int month = number(2, 1, 12);
    expect('-');
    int day = number(2, 1, Month.of(month).length(Year.isLeap(year)));
    return LocalDate.of(year, month, day).toEpochDay();
  }

  private long millisOfDay() {
    int minutes = number(2, 0, 23) * 60;
    expect(':');
    minutes += number(2, 0, 59);
    long millis = minutes * 60_000L;
    if (!take(':')) return millis;
    millis += number(2, 0, 59) * 1000L;
    if (!take('.') && !take(',')) return millis;
    int weight = 100;
    do {
      millis += (long) number(1, 0, 9) * weight;
      weight /= 10;
    } while (atDigit());
    return millis;
  }

  private int offsetMinutes() {
    if (take('Z') || take('z')) return 0;
    boolean west = take('-');
    if (!west && !take('+')) return 0;
    int minutes = number(2, 0, MAX_OFFSET_HOURS) * 60;
    if (take(':') || atDigit()) minutes += number(2, 0, 59);
    return west ? -minutes : minutes;
  }

  /** Gives {@code min} for a malformed number, so that reading can go on to the end. */
  private int number(int digits, int min, int max) {
    int value = 0;
    int read = 0;
    for (; read < digits && atDigit(); read++) value = value * 10 + (text.charAt(position++) - '0');
    if (read == digits && value >= min && value <= max) return value;
    malformed = true;
    return min;
  }

  private boolean atDigit() {
    return position < text.length() && text.charAt(position) >= '0' && text.charAt(position) <= '9';
  }

  private boolean take(char wanted) {
    if (position == text.length() || text.charAt(position) != wanted) return false;
    position++;
    return true;
  }

  private void expect(char wanted) {
    if (!take(wanted)) malformed = true;
  }
}
