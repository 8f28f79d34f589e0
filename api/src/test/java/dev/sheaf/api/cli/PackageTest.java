package dev.sheaf.api.cli;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.dataformat.yaml.YAMLMapper;
import java.io.IOException;
import java.io.StringReader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Uses the package as someone who has nothing else would. */
@Tag("slow")
class PackageTest {
  private static final Pattern PRINTED_CURL = Pattern.compile("(?m)^curl \\S+ -d '[^']*'$");
  private static final String NO_DOCUMENTS = "\"documents\":[]";
  private static final Pattern COPY = Pattern.compile("(?m)^COPY (\\S+) ");

  private static UnpackedPackage unpacked;

  @BeforeAll
  static void unpack(@TempDir Path folder) throws Exception {
    unpacked = new UnpackedPackage(folder);
  }

  @Test
  void theReadmesCommandsWork() throws IOException {
    ManualPage readme = ManualPage.read(unpacked.withFreePorts(Path.of("README.md")));
    assertThat(readme.linkedFiles()).allSatisfy(file -> assertThat(file).exists());
    assertThat(readme.shellLines()).anyMatch(line -> line.startsWith("./sheaf demo"));

    try (Terminal terminal = unpacked.terminal(Map.of())) {
      for (String command : readme.shellLines()) {
        assertThat(command).as("Zsh has no comments at its prompt").doesNotContain(" #");
        if (command.startsWith("./sheaf demo")) {
          tryTheDemo(terminal, command);
        } else if (command.startsWith("./sheaf serve")) {
          terminal.start(command, "Sheaf is listening");
        } else {
          assertThat(terminal.run(command)).as(command).isNotBlank().doesNotContain(NO_DOCUMENTS);
        }
      }
    }
  }

  @Test
  void composeFindsTheFilesThatItMountsAndCopies() throws IOException {
    Path compose = unpacked.root().resolve("compose");
    JsonNode yaml = new YAMLMapper().readTree(compose.resolve("compose.yaml").toFile());
    List<Path> mounted = new ArrayList<>();
    for (JsonNode volumes : yaml.get("services").findValues("volumes")) {
      for (JsonNode volume : volumes) {
        String source = volume.asText().split(":")[0];
        if (source.startsWith(".")) mounted.add(compose.resolve(source));
      }
    }
    assertThat(mounted).isNotEmpty().allSatisfy(file -> assertThat(file).exists());

    JsonNode build = yaml.at("/x-sheaf/build");
    Path context = compose.resolve(build.get("context").asText());
    String dockerfile = build.get("dockerfile").asText();
    assertThat(build.get("target").asText()).startsWith("${SHEAF_IMAGE_TARGET:");
    List<String> copied = copiedBy(context.resolve(dockerfile), imageTarget(compose));
    assertThat(copied).contains("sheaf.jar", "compose/bin");
    for (String source : copied) {
      assertThat(context.resolve(source)).exists();
      assertThat(Files.readAllLines(context.resolve(dockerfile + ".dockerignore")))
          .contains("!" + source);
    }
    try (Stream<Path> scripts = Files.list(compose.resolve("bin"))) {
      assertThat(scripts).isNotEmpty().allSatisfy(script -> assertThat(script).isExecutable());
    }
  }

  private static void tryTheDemo(Terminal terminal, String command) throws IOException {
    List<String> printed =
        PRINTED_CURL
            .matcher(terminal.start(command, "Ctrl-C"))
            .results()
            .map(MatchResult::group)
            .toList();
    assertThat(printed).isNotEmpty();
    for (String curl : printed) {
      assertThat(terminal.run(curl)).as(curl).startsWith("{").doesNotContain(NO_DOCUMENTS);
    }
    terminal.stopJobs();
  }

  private static String imageTarget(Path compose) throws IOException {
    Properties variables = new Properties();
    variables.load(new StringReader(Files.readString(compose.resolve(".env"))));
    return variables.getProperty("SHEAF_IMAGE_TARGET");
  }

  /** What the stage copies, with the stages that it is built on. */
  private static List<String> copiedBy(Path dockerfile, String name) throws IOException {
    List<String> sources = new ArrayList<>();
    for (String stage : Files.readString(dockerfile).split("(?m)^FROM ")) {
      List<String> heading = List.of(stage.lines().findFirst().orElseThrow().split(" AS "));
      if (heading.indexOf(name) != 1) continue;
      COPY.matcher(stage).results().forEach(copy -> sources.add(copy.group(1)));
      sources.addAll(copiedBy(dockerfile, heading.get(0)));
    }
    return sources;
  }
}
