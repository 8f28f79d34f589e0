package dev.sheaf.api.file;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.sheaf.engine.ErrorCode;
import dev.sheaf.engine.Refusal;
import dev.sheaf.engine.json.LenientJson;
import dev.sheaf.engine.value.Documents;
import java.io.IOException;
import java.util.function.BiConsumer;
import java.util.function.Consumer;

/**
 * Reads JSON objects: one to a line, in an array, or indented one after another. It finds where
 * each object ends without parsing it, so that a broken object fails alone and the others keep
 * their exact text.
 */
public record JsonFile(TextFile file) implements DocumentFile {
  @Override
  public void read(String task, BiConsumer<FilePosition, byte[]> json, Consumer<String> bad)
      throws IOException {
    try (TextCursor text = file.open(task)) {
      FilePosition openArray = null;
      for (int next = text.peek(); next != TextCursor.END; next = text.peek()) {
        FilePosition place = text.place();
        if (next == (openArray == null ? '[' : ']')) {
          openArray = openArray == null ? place : null;
          text.next();
        } else if (next == ',' || isBlank(next)) {
          text.next();
        } else {
          byte[] value = valueAt(text, openArray != null).getBytes(UTF_8);
          byte[] strict;
          try {
            strict = LenientJson.strict(value, Documents.MAX_BYTES);
          } catch (Refusal flaw) {
            bad.accept(place.within(flaw.detail()).says(flaw.detail()));
            continue;
          }
          json.accept(place, strict);
        }
      }
      if (openArray != null) bad.accept(openArray.says("The file is cut off within this array."));
    }
  }

  private static boolean isBlank(int character) {
    return Character.isWhitespace(character) || character == TextCursor.BYTE_ORDER_MARK;
  }

  private static String valueAt(TextCursor text, boolean inArray) throws IOException {
    FilePosition start = text.place();
    StringBuilder value = new StringBuilder();
    boolean isObject = text.peek() == '{';
    boolean isIndented = inArray;
    boolean inString = false;
    boolean escaped = false;
    int depth = 0;
    for (int next = text.peek(); next != TextCursor.END; next = text.peek()) {
      if (TextCursor.endsLine(next)) {
        if (inString || depth <= 0 || !(isObject || inArray)) break;
        isIndented |= value.length() == 1;
      } else if (next == '{' && depth > 0 && !isIndented && text.place().column() == 1) {
        break; // The line before was cut off, and this is the next document.
      } else if (inArray && depth == 0 && !inString && (next == ',' || next == ']')) {
        break;
      }
      value.append((char) text.next());
      if (value.length() > TextCursor.MAX_ENTRY_CHARS) throw tooLong(start);
      if (inString) {
        inString = escaped || next != '"';
        escaped = !escaped && next == '\\';
      } else if (next == '"') {
        inString = true;
      } else if (next == '{' || next == '[') {
        depth++;
      } else if ((next == '}' || next == ']') && --depth == 0 && isObject) {
        break;
      }
    }
    return value.toString().stripTrailing();
  }

  private static Refusal tooLong(FilePosition start) {
    return new Refusal(
        ErrorCode.ENTRY_TOO_LONG,
        start.says(
            "This value is far larger than a document may be, or is never closed. If it wraps the"
                + " documents, put only their array in the file."));
  }
}
