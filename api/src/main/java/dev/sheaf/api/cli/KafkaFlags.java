package dev.sheaf.api.cli;

import static org.apache.kafka.clients.CommonClientConfigs.BOOTSTRAP_SERVERS_CONFIG;

import java.io.IOException;
import java.io.StringReader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.Properties;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** How to reach Kafka. */
final class KafkaFlags {
  @Option(
      names = "--kafka",
      paramLabel = "HOST:PORT",
      converter = Flags.Brokers.class,
      description = "The Kafka brokers.")
  @Nullable String brokers;

  @Option(
      names = "--kafka-config",
      paramLabel = "FILE",
      description = "Properties for the Kafka clients, such as security settings.")
  @Nullable Path file;

  /** The clients' properties, or empty if neither flag names any broker. */
  Optional<Map<String, String>> outside() {
    Map<String, String> properties = propertiesIn(file);
    if (brokers != null) properties.put(BOOTSTRAP_SERVERS_CONFIG, brokers);
    return Optional.of(properties).filter(given -> given.containsKey(BOOTSTRAP_SERVERS_CONFIG));
  }

  /** The clients' properties, with {@code broker} as the bootstrap server. */
  Map<String, String> at(String broker) {
    Map<String, String> properties = propertiesIn(file);
    properties.put(BOOTSTRAP_SERVERS_CONFIG, broker);
    return properties;
  }

  static Map<String, String> propertiesIn(@Nullable Path file) {
    Map<String, String> values = new HashMap<>();
    if (file == null) return values;
    Properties properties = new Properties();
    try {
      // A byte order mark would become part of the first name, which Kafka would then ignore.
      properties.load(new StringReader(Files.readString(file).replaceFirst("^\uFEFF", "")));
    } catch (IOException unreadable) {
      throw CommandFailure.reading(file, unreadable);
    } catch (IllegalArgumentException badEscape) {
      throw new CommandFailure(
          "%s has a bad \\u escape. Write a backslash as \\\\.".formatted(file));
    }
    properties.forEach((name, value) -> values.put(name.toString(), value.toString().strip()));
    return values;
  }
}
