package dev.sheaf.api.cli;

import static dev.sheaf.api.Eventually.await;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.sheaf.api.cli.ManualPage.CodeBlock;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * Follows docs/tutorial.md in the unpacked package, with PostgreSQL, Kafka Connect and Debezium.
 */
class TutorialTest {
  private static final Path CHECKOUT = Path.of("..");
  private static final Path PAGE = Path.of("docs/tutorial.md");
  private static final Path EXAMPLE = Path.of("examples/shop");

  @Test
  void itQuotesTheApplicationAndItsLinksLeadToFiles() throws IOException {
    ManualPage page = ManualPage.read(CHECKOUT.resolve(PAGE));

    assertThat(page.code("java")).hasSize(1);
    assertThat(Files.readString(CHECKOUT.resolve(EXAMPLE).resolve("BestCustomers.java")))
        .containsIgnoringWhitespaces(page.code("java").get(0));
    assertThat(page.linkedFiles()).isNotEmpty().allSatisfy(file -> assertThat(file).exists());
  }

  @Test
  @Tag("slow")
  void itsCommandsPrintWhatItShows(@TempDir Path folder) throws Exception {
    UnpackedPackage unpacked = new UnpackedPackage(folder);
    ManualPage page = ManualPage.read(unpacked.withFreePorts(PAGE));
    try (Stream<Path> files = Files.list(unpacked.root().resolve(EXAMPLE))) {
      for (Path file : files.toList()) unpacked.withFreePorts(unpacked.root().relativize(file));
    }
    assertThat(page.code("text")).as("the outputs that it shows").isNotEmpty();
    requirePostgres(unpacked);
    Map<String, String> variables =
        System.getProperty("user.name").equals("root")
            ? postgresAsNobody(folder, unpacked.root())
            : Map.of();

    try (Terminal terminal = unpacked.terminal(variables)) {
      follow(page.blocks(), terminal);

      assertThat(terminal.transcript()).doesNotContain("ERROR");
      assertThat(unpacked.root().resolve("tutorial-data")).doesNotExist();
    } finally {
      stopPostgres(unpacked.root().resolve("tutorial-data/postgres/postmaster.pid"));
    }
  }

  /** Commands that are followed by their output only read, and are repeated until they give it. */
  private static void follow(List<CodeBlock> blocks, Terminal terminal) throws IOException {
    for (int at = 0; at < blocks.size(); at++) {
      if (!blocks.get(at).language().equals("sh")) continue;
      String commands = blocks.get(at).code();
      if (at + 1 < blocks.size() && blocks.get(at + 1).language().equals("text")) {
        String shown = blocks.get(at + 1).code();
        await()
            .pollInterval(Duration.ofMillis(250))
            .untilAsserted(
                () -> assertThat(terminal.attempt(commands)).containsIgnoringWhitespaces(shown));
      } else {
        terminal.run(commands);
      }
    }
  }

  private static void requirePostgres(UnpackedPackage unpacked) throws IOException {
    try (Terminal terminal = unpacked.terminal(Map.of())) {
      String initdb =
          terminal.attempt("PATH=$PATH:$(pg_config --bindir 2>/dev/null); command -v initdb");
      assumeTrue(
          !initdb.isBlank() || Boolean.getBoolean("sheaf.postgres.required"),
          "PostgreSQL's initdb is neither on the PATH nor where pg_config says.");
    }
  }

  /** PostgreSQL refuses root, so this gives a PATH on which its programs run as another user. */
  private static Map<String, String> postgresAsNobody(Path folder, Path work) throws IOException {
    Files.setPosixFilePermissions(folder, PosixFilePermissions.fromString("rwx--x--x"));
    Files.setOwner(
        work, work.getFileSystem().getUserPrincipalLookupService().lookupPrincipalByName("nobody"));
    Path wrappers = Files.createDirectory(folder.resolve("wrappers"));
    for (String program : List.of("initdb", "pg_ctl")) {
      String script =
          """
          #!/bin/sh
          PATH=${PATH#*:}
          exec runuser -u nobody -- "$(command -v %s)" "$@"
          """;
      Path wrapper = Files.writeString(wrappers.resolve(program), script.formatted(program));
      Files.setPosixFilePermissions(wrapper, PosixFilePermissions.fromString("rwx------"));
    }
    return Map.of("PATH", wrappers + ":" + System.getenv("PATH"));
  }

  /** After a failure the server is still running, and it is no child of the terminal. */
  private static void stopPostgres(Path pidFile) throws IOException {
    if (!Files.exists(pidFile)) return;
    ProcessHandle.of(Long.parseLong(Files.readAllLines(pidFile).get(0)))
        .ifPresent(ProcessHandle::destroyForcibly);
  }
}
