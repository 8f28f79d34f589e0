package dev.sheaf.api.fuzz;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import com.code_intelligence.jazzer.Jazzer;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * Runs Jazzer on each target. Its name keeps it out of a build; docs/development.md has the
 * command.
 */
class Fuzzing {
  /** They would report the targets' own connections, and that queries take regular expressions. */
  private static final String UNWANTED_CHECKS =
      "com.code_intelligence.jazzer.sanitizers.ServerSideRequestForgery"
          + ":com.code_intelligence.jazzer.sanitizers.RegexInjection";

  static List<Class<?>> targets() {
    String wanted = System.getProperty("fuzz.targets", ".*");
    return List.<Class<?>>of(
            JsonTarget.class,
            KeyTarget.class,
            CommandTarget.class,
            MessageTarget.class,
            WireTarget.class,
            CursorTarget.class,
            RequestTarget.class)
        .stream()
        .filter(target -> target.getSimpleName().matches("(" + wanted + ")Target"))
        .toList();
  }

  @ParameterizedTest
  @MethodSource("targets")
  void findsNothing(Class<?> target) throws IOException, InterruptedException {
    Path folder = Path.of("target", "fuzz", target.getSimpleName()).toAbsolutePath();
    Path corpus = Files.createDirectories(folder.resolve("corpus"));
    List<byte[]> seeds = Seeds.of(target);
    for (int n = 0; n < seeds.size(); n++) Files.write(corpus.resolve("seed-" + n), seeds.get(n));
    Path log = folder.resolve("log");
    Process jazzer =
        new ProcessBuilder(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-Xmx1g",
                "-XX:+UseSerialGC",
                "-XX:-OmitStackTraceInFastThrow",
                "-cp",
                System.getProperty("java.class.path"),
                Jazzer.class.getName(),
                "--target_class=" + target.getName(),
                "--instrumentation_includes=dev.sheaf.**",
                "--custom_hook_includes=dev.sheaf.**",
                "--disabled_hooks=" + UNWANTED_CHECKS,
                "--keep_going=20",
                "-max_total_time=" + Integer.getInteger("fuzz.seconds", 60),
                "-print_final_stats=1",
                corpus.toString())
            .directory(folder.toFile())
            .redirectErrorStream(true)
            .redirectOutput(log.toFile())
            .start();

    assertThat(jazzer.waitFor()).as("see %s", log).isZero();
    assertThat(Files.readAllLines(log, ISO_8859_1))
        .as("see %s", log)
        .filteredOn(line -> line.startsWith("== Java Exception"))
        .isEmpty();
  }
}
