package dev.sheaf.api.cli;

import dev.sheaf.engine.limit.Deadline;
import dev.sheaf.topology.metadata.ClusterPlan;
import dev.sheaf.topology.metadata.PurgePolicy;
import java.net.URI;
import java.time.Duration;
import java.time.format.DateTimeParseException;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.kafka.common.utils.Utils;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.TypeConversionException;

/** Converters for the flags' values. For a bad value, each says what was expected. */
final class Flags {
  private static final int MAX_PORT = 65_535;

  private Flags() {}

  static final class PortFlag implements ITypeConverter<Integer> {
    @Override
    public Integer convert(String text) {
      return whole(text, 1, MAX_PORT);
    }
  }

  static final class ShardsFlag implements ITypeConverter<Integer> {
    @Override
    public Integer convert(String text) {
      return whole(text, 1, ClusterPlan.MAX_SHARDS);
    }
  }

  static final class Millis implements ITypeConverter<Integer> {
    @Override
    public Integer convert(String text) {
      return whole(text, 1, Math.toIntExact(Deadline.MAX_MILLIS));
    }
  }

  /** A number of partitions or requests. */
  static final class CountFlag implements ITypeConverter<Integer> {
    private static final int MAX = 4096;

    @Override
    public Integer convert(String text) {
      return whole(text, 1, MAX);
    }
  }

  static final class Copies implements ITypeConverter<Integer> {
    private static final int MAX = 16;

    @Override
    public Integer convert(String text) {
      return whole(text, 0, MAX);
    }
  }

  static final class SizeFlag implements ITypeConverter<Long> {
    private static final Pattern FORM =
        Pattern.compile("(\\d{1,18}) ?(?:([kmg])i?)?b?", Pattern.CASE_INSENSITIVE);
    private static final long MIN_BYTES = 1 << 10;

    @Override
    public Long convert(String text) {
      Matcher size = FORM.matcher(text);
      require(size.matches(), text, "a size such as 512MiB");
      String unit = size.group(2);
      int shift = unit == null ? 0 : 10 * (1 + "kmg".indexOf(unit.toLowerCase(Locale.ROOT)));
      long number = Long.parseLong(size.group(1));
      require(number <= Long.MAX_VALUE >> shift, text, "a size that a machine can have");
      require(number << shift >= MIN_BYTES, text, "a size of at least 1KiB");
      return number << shift;
    }
  }

  /** A cluster's or a zone's name, which becomes part of topics' names and of URLs. */
  static final class NameFlag implements ITypeConverter<String> {
    @Override
    public String convert(String text) {
      require(
          text.matches("[A-Za-z0-9][A-Za-z0-9_-]{0,63}"),
          text,
          "a name of up to 64 letters, digits, hyphens and underscores");
      return text;
    }
  }

  /** An instance's URL: a scheme, a host and perhaps a port, with no path. */
  static final class Site implements ITypeConverter<URI> {
    @Override
    public URI convert(String text) {
      String expected = "a URL with no path, such as http://host:7070";
      require(text.matches("(?i)https?://([a-z0-9.-]+|\\[[0-9a-f:.]+])(:\\d+)?/?"), text, expected);
      URI site = URI.create(text.toLowerCase(Locale.ROOT).replaceFirst("/$", ""));
      require(site.getHost() != null && site.getPort() <= MAX_PORT, text, expected);
      return site;
    }
  }

  static final class Brokers implements ITypeConverter<String> {
    @Override
    public String convert(String text) {
      for (String broker : text.split(",", -1)) {
        boolean valid = broker.matches(".+:\\d{1,5}") && Utils.getHost(broker.strip()) != null;
        require(valid, text, "HOST:PORT, or several with commas between them");
      }
      return text;
    }
  }

  private static int whole(String text, int min, int max) {
    int number = text.matches("\\d{1,9}") ? Integer.parseInt(text) : -1;
    require(number >= min && number <= max, text, "a number from %d to %d".formatted(min, max));
    return number;
  }

  private static void require(boolean holds, String text, String expected) {
    if (!holds) throw new TypeConversionException("'%s' is not %s".formatted(text, expected));
  }

  static final class PurgeFlag implements ITypeConverter<Duration> {
    @Override
    public Duration convert(String text) {
      try {
        Duration time = Duration.parse(text.strip());
        if (time.compareTo(PurgePolicy.SHORTEST) >= 0 && time.compareTo(PurgePolicy.LONGEST) <= 0) {
          return time;
        }
      } catch (DateTimeParseException malformed) {
        // The message below says what it takes.
      }
      throw new TypeConversionException(
          "it takes days, hours and minutes in ISO 8601, such as P30D or PT12H, from PT1M to P3650D");
    }
  }
}
