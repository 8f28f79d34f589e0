package dev.sheaf.api.fuzz;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sheaf.api.wire.WireMessage;
import dev.sheaf.engine.Refusal;
import dev.sheaf.engine.value.Documents;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import org.bson.BsonDocument;

/** Any bytes on MongoDB's port are refused, or are a command of valid BSON. */
public final class MessageTarget {
  private MessageTarget() {}

  public static void fuzzerTestOneInput(byte[] bytes) {
    BsonDocument command;
    try {
      command = new WireMessage(bytes).command();
    } catch (Refusal refused) {
      return;
    }
    assertThat(command).isNotEmpty();
    assertThat(Documents.treeOf(Documents.bytesOf(command)).keySet()).isEqualTo(command.keySet());
  }

  /** An insert, with its document in a sequence. */
  static byte[] sample() {
    byte[] body = Documents.bytesOf(BsonDocument.parse("{insert: 'a', $db: 'b'}"));
    byte[] document = Documents.bytesOf(BsonDocument.parse("{_id: 1, tags: ['x', {y: 2.5}]}"));
    byte[] name = "documents\0".getBytes(UTF_8);
    int length = 26 + body.length + name.length + document.length;
    return ByteBuffer.allocate(length)
        .order(ByteOrder.LITTLE_ENDIAN)
        .putInt(length)
        .putInt(1)
        .putInt(0)
        .putInt(2013)
        .putInt(0)
        .put((byte) 0)
        .put(body)
        .put((byte) 1)
        .putInt(4 + name.length + document.length)
        .put(name)
        .put(document)
        .array();
  }
}
