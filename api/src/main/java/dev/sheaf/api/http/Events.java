package dev.sheaf.api.http;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.sheaf.engine.json.JsonWriter;
import dev.sheaf.engine.limit.Deadline;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import org.bson.BsonDocument;
import org.eclipse.jetty.io.Content;

/** An answer of server-sent events. They are held back until there are many, or a flush. */
public final class Events {
  private static final int MAX_HELD_BYTES = 32 << 10;

  private final Content.Sink client;
  private final Deadline life;
  private final ByteArrayOutputStream held = new ByteArrayOutputStream();

  Events(Content.Sink client, Deadline life) {
    this.client = client;
    this.life = life;
  }

  /** Passes when the client hangs up or the instance stops. */
  public Deadline life() {
    return life;
  }

  /** The id may not hold a line break. */
  public void add(String id, BsonDocument data) throws IOException {
    hold("id: " + id + "\ndata: ");
    addPiece(JsonWriter.inPieces(data, this::addPiece));
    hold("\n\n");
  }

  /** Sends a comment, which shows clients and proxies that a quiet stream is alive. */
  public void keepAlive() throws IOException {
    hold(":\n\n");
    flush();
  }

  /** Sends an id with no event, which a client takes as the place to resume from. */
  public void keepAlive(String id) throws IOException {
    hold("id: " + id + "\n\n");
    flush();
  }

  /** Blocks while the client is not reading. */
  public void flush() throws IOException {
    Content.Sink.write(client, false, ByteBuffer.wrap(held.toByteArray()));
    held.reset();
  }

  /** A large piece is not copied, or a listener would keep a buffer of its size. */
  private void addPiece(ByteBuffer piece) throws IOException {
    if (piece.remaining() < MAX_HELD_BYTES) {
      held.write(piece.array(), piece.arrayOffset() + piece.position(), piece.remaining());
      if (held.size() >= MAX_HELD_BYTES) flush();
    } else {
      flush();
      Content.Sink.write(client, false, piece);
    }
  }

  private void hold(String text) {
    held.writeBytes(text.getBytes(UTF_8));
  }
}
