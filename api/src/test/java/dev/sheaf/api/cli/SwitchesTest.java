package dev.sheaf.api.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Map;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import picocli.CommandLine.ParseResult;

class SwitchesTest {
  @ParameterizedTest
  @CsvSource({
    "SHEAF_PROGRESS, --progress, import --progress c a.csv",
    "SHEAF_SKIP_BAD_LINES, --skip-bad-lines, import --skip-bad-lines c a.csv",
    "SHEAF_SHORT_ROWS, --short-rows, import --short-rows c a.csv",
    "SHEAF_BOM, --bom, export --bom c",
    "SHEAF_REVOKE, --revoke, key --revoke ann --keys keys.json",
    "SHEAF_INSECURE, --insecure, serve --insecure --kafka k:1"
  })
  void aSwitchIsOnWhateverItsVariableSays(String variable, String flag, String command) {
    for (String value : new String[] {"true", "false", ""}) {
      ParseResult parsed =
          Sheaf.commandLine(Map.of(variable, value)).parseArgs(command.split(" ", -1));

      assertThat(parsed.subcommand().matchedOptionValue(flag, false)).as(value).isTrue();
    }
  }
}
