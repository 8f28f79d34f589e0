package dev.sheaf.api.cli;

import dev.sheaf.topology.source.format.RegistrySettings;
import java.nio.file.Path;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Help.Visibility;
import picocli.CommandLine.Option;

/** How to reach a schema registry. */
final class RegistryFlags {
  @Option(
      names = "--schema-registry",
      paramLabel = "URL",
      showDefaultValue = Visibility.NEVER,
      description = "The registry of the schemas that sources' records name.")
  @Nullable String urls;

  @Option(
      names = "--schema-registry-config",
      paramLabel = "FILE",
      description = "Properties with its credentials and TLS settings.")
  @Nullable Path file;

  Optional<RegistrySettings> read() {
    Optional<RegistrySettings> settings = RegistrySettings.of(urls, KafkaFlags.propertiesIn(file));
    if (settings.isEmpty() && file != null) {
      throw new CommandFailure(
          "--schema-registry-config needs --schema-registry, or schema.registry.url in its file.");
    }
    return settings;
  }
}
