package dev.sheaf.api.http;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.sheaf.engine.limit.Deadline;
import io.javalin.http.Context;
import io.javalin.http.HandlerType;
import java.io.IOException;
import java.io.OutputStream;

/**
 * An answer of server-sent events, for a route in {@link AdmissionLane#EVENTS}. Javalin's own
 * cannot send an id without an event, and makes a string of each event first.
 */
public final class Events {
  private final OutputStream client;
  private final Deadline life;

  /** Answers 200 at once. A refusal after this can only reset the connection. */
  public Events(Context ctx) throws IOException {
    life = HttpCall.caller(ctx).presence();
    if (ctx.method().equals(HandlerType.HEAD)) life.cancel();
    EventSources.label(ctx.res());
    Answers.useChunks(ctx);
    client = ctx.res().getOutputStream();
    add(":\n\n");
    flush();
  }

  /** Passes when the client disconnects or the instance stops. */
  public Deadline life() {
    return life;
  }

  /** The id may not hold a line break. The event may be held back until the next {@link #flush}. */
  public void add(String id, byte[] json) throws IOException {
    add("id: " + id + "\ndata: ");
    client.write(json);
    add("\n\n");
  }

  /** Sends an id with no event. That shows that a quiet stream is alive, and where to resume it. */
  public void keepAlive(String id) throws IOException {
    add("id: " + id + "\n\n");
    flush();
  }

  /** Blocks while the client is not reading. */
  public void flush() throws IOException {
    client.flush();
  }

  private void add(String text) throws IOException {
    client.write(text.getBytes(UTF_8));
  }
}
