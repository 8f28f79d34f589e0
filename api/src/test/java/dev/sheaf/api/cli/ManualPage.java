package dev.sheaf.api.cli;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Pattern;

/** A Markdown page, for the tests that run its commands and follow its links. */
record ManualPage(Path file, String text) {
  private static final Pattern BLOCK = Pattern.compile("(?ms)^```(\\w*)\n(.*?)^```");
  private static final Pattern LINK = Pattern.compile("]\\(([^:)#]+)[#)]");

  record CodeBlock(String language, String code) {}

  static ManualPage read(Path file) throws IOException {
    return new ManualPage(file, Files.readString(file));
  }

  List<CodeBlock> blocks() {
    return BLOCK
        .matcher(text)
        .results()
        .map(block -> new CodeBlock(block.group(1), block.group(2)))
        .toList();
  }

  List<String> code(String language) {
    return blocks().stream()
        .filter(block -> block.language().equals(language))
        .map(CodeBlock::code)
        .toList();
  }

  /** The lines of the shell blocks, where one that ends in a backslash includes the next. */
  List<String> shellLines() {
    return code("sh").stream()
        .flatMap(block -> block.replace("\\\n", " ").lines())
        .filter(line -> !line.isBlank())
        .toList();
  }

  List<Path> linkedFiles() {
    return LINK.matcher(text).results().map(link -> file.resolveSibling(link.group(1))).toList();
  }
}
