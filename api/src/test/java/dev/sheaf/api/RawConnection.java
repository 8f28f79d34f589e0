package dev.sheaf.api;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.net.Socket;
import java.net.URI;
import javax.net.SocketFactory;

/** A socket to an instance. Closing it is a client hanging up. */
public final class RawConnection implements AutoCloseable {
  private final Socket socket;

  RawConnection(URI instance, SocketFactory sockets) throws IOException {
    socket = sockets.createSocket(instance.getHost(), instance.getPort());
    socket.setSoTimeout(60_000);
  }

  /** Sends the text, with CR LF for each line feed. */
  public void write(String text) throws IOException {
    socket.getOutputStream().write(text.replace("\n", "\r\n").getBytes(UTF_8));
  }

  public void post(String path, String body, String accept) throws IOException {
    write(
        "POST %s HTTP/1.1\nHost: localhost\nAccept: %s\nContent-Length: %d\n\n%s"
            .formatted(path, accept, body.length(), body.replace('\'', '"')));
  }

  public void endOutput() throws IOException {
    socket.shutdownOutput();
  }

  public String read(int bytes) throws IOException {
    return new String(socket.getInputStream().readNBytes(bytes), UTF_8);
  }

  /** For ASCII. Gives all that there is if the text never comes. */
  public String readThrough(String end) throws IOException {
    StringBuilder text = new StringBuilder();
    for (String next = read(1); !next.isEmpty(); next = read(1)) {
      if (text.append(next).toString().endsWith(end)) break;
    }
    return text.toString();
  }

  public String readToEnd() throws IOException {
    return read(Integer.MAX_VALUE);
  }

  @Override
  public void close() throws IOException {
    socket.close();
  }
}
