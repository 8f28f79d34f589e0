package dev.sheaf.api.peer;

import dev.sheaf.engine.Refusal;
import dev.sheaf.engine.limit.Deadline;
import dev.sheaf.engine.peer.Peers;
import dev.sheaf.engine.value.Documents;
import java.io.IOException;
import java.io.InputStream;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.hc.core5.http.ClassicHttpResponse;
import org.apache.hc.core5.http.HttpEntity;
import org.apache.hc.core5.http.HttpHeaders;

/**
 * Calls other instances on the caller's own thread. One more thread watches the calls' deadlines
 * and cuts the connection of any that has passed or been cancelled.
 */
public final class HttpPeers implements Peers, AutoCloseable {
  private static final long WATCH_MILLIS = 25;

  private final String prefix;
  private final LinkPool pool = new LinkPool();

  /** Whoever removes a call from here decides what becomes of its connection. */
  private final Set<Call> calls = ConcurrentHashMap.newKeySet();

  private final Sweeper watcher;

  public HttpPeers(String cluster) {
    this.prefix = Wire.prefix(cluster);
    this.watcher = new Sweeper("sheaf-peer-deadlines", WATCH_MILLIS, this::watch);
  }

  @Override
  public InputStream call(String instance, String route, byte[] request, Deadline deadline)
      throws IOException {
    Call call = new Call(instance, pool.take(instance), deadline);
    calls.add(call);
    try {
      int status = call.send(prefix + route, request);
      if (status == Wire.ANSWERED) return call;
      if (status == Wire.REFUSED) throw Refusal.fromBson(Documents.treeOf(call.readAllBytes()));
      throw new IOException("%s answered %s with status %d".formatted(instance, route, status));
    } catch (IOException | RuntimeException failure) {
      call.close();
      throw failure;
    }
  }

  @Override
  public void close() {
    watcher.close();
    calls.forEach(Call::abort);
    pool.closeAll();
  }

  private void watch() {
    for (Call call : calls) {
      if (call.deadline.passed()) call.abort();
    }
    pool.closeUnused();
  }

  /** One call, and its reply. The connection goes back to the pool with the reply's last byte. */
  private final class Call extends InputStream {
    private final String instance;
    private final Link link;
    private final Deadline deadline;
    private final byte[] single = new byte[1];
    private InputStream body = InputStream.nullInputStream();

    /** Negative while a reply of unknown length goes on. */
    private long remaining = -1;

    private boolean keepsAlive;

    Call(String instance, Link link, Deadline deadline) {
      this.instance = instance;
      this.link = link;
      this.deadline = deadline;
    }

    int send(String path, byte[] request) throws IOException {
      ClassicHttpResponse response = link.post(path, request);
      HttpEntity entity = response.getEntity();
      keepsAlive = !response.containsHeader(HttpHeaders.CONNECTION);
      body = entity.getContent();
      remaining = entity.getContentLength();
      if (remaining == 0) finish();
      return response.getCode();
    }

    @Override
    public int read() throws IOException {
      return read(single, 0, 1) < 0 ? -1 : Byte.toUnsignedInt(single[0]);
    }

    @Override
    public int read(byte[] into, int offset, int length) throws IOException {
      if (length == 0) return 0;
      if (remaining == 0) return -1;
      int count = body.read(into, offset, length);
      if (count < 0) remaining = 0;
      if (remaining > 0) remaining -= count;
      if (remaining == 0) finish();
      return count;
    }

    @Override
    public void close() {
      abort();
    }

    void abort() {
      if (calls.remove(this)) link.abort();
    }

    private void finish() {
      if (!keepsAlive) abort();
      if (calls.remove(this)) pool.giveBack(instance, link);
    }
  }
}
