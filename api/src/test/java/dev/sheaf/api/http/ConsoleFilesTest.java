package dev.sheaf.api.http;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sheaf.api.Client;
import dev.sheaf.api.Shared;
import dev.sheaf.api.TestCluster;
import java.util.List;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

@ExtendWith(Shared.class)
class ConsoleFilesTest {
  @Test
  void thePageMayRunOnlyItsOwnScripts(TestCluster cluster) {
    Client.HttpReply page = cluster.next().get("/?from=a-link");

    assertThat(page.header("Content-Type")).startsWith("text/html");
    assertThat(page.header("Content-Security-Policy"))
        .contains("default-src 'none'", "style-src 'self';", "trusted-types 'none'")
        .containsPattern("script-src 'self' 'sha256-[^ ]+';")
        .doesNotContain("unsafe");
    assertThat(cluster.next().get("/console/main.js").header("Content-Type"))
        .startsWith("text/javascript");
  }

  @Test
  void everyLibraryInTheImportMapIsServed(TestCluster cluster) {
    String page = cluster.next().get("/").text();
    List<String> paths =
        Pattern.compile("/console/lib/[^\"]+")
            .matcher(page)
            .results()
            .map(MatchResult::group)
            .toList();

    assertThat(paths)
        .isNotEmpty()
        .allSatisfy(
            path ->
                assertThat(cluster.next().get(path).header("Content-Type"))
                    .startsWith("text/javascript"));
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "none.js",
        "lib/crelt/package.json",
        "ConsoleTest.class",
        "..%2Fopenapi%2Fopenapi.json"
      })
  void nothingElseInTheJarIsServed(String file, TestCluster cluster) {
    assertThat(cluster.next().get("/console/" + file).status()).isIn(400, 404);
  }
}
