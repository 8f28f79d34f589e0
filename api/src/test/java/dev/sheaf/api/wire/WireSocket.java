package dev.sheaf.api.wire;

import static dev.sheaf.api.Json.json;

import dev.sheaf.engine.value.Documents;
import dev.sheaf.engine.value.RawBson;
import java.io.IOException;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import org.bson.BsonDocument;
import org.bson.RawBsonDocument;

/** A bare connection, for what a driver does only when something has failed. */
final class WireSocket implements AutoCloseable {
  private static final int HEAD_BYTES = 21;

  private final Socket socket;

  WireSocket(int port) throws IOException {
    socket = new Socket("127.0.0.1", port);
  }

  static BsonDocument ask(int port, String command) throws IOException {
    try (WireSocket connection = new WireSocket(port)) {
      connection.send(command, true);
      var in = connection.socket.getInputStream();
      int length = RawBson.int32(in.readNBytes(HEAD_BYTES), 0);
      return new RawBsonDocument(in.readNBytes(length - HEAD_BYTES));
    }
  }

  void send(String command, boolean wantsReply) throws IOException {
    byte[] body = Documents.bytesOf(json(command));
    ByteBuffer message =
        ByteBuffer.allocate(HEAD_BYTES + body.length).order(ByteOrder.LITTLE_ENDIAN);
    message.putInt(message.capacity()).putLong(0).putInt(2013).putInt(wantsReply ? 0 : 2);
    socket.getOutputStream().write(message.put((byte) 0).put(body).array());
  }

  @Override
  public void close() throws IOException {
    socket.close();
  }
}
