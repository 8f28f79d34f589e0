package dev.sheaf.engine.limit;

import java.util.Arrays;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicInteger;

/** Temporary files on the heap, which counts them. */
public final class MemorySpill implements Spill {
  private final AtomicInteger created = new AtomicInteger();
  private final AtomicInteger open = new AtomicInteger();

  public int createdFiles() {
    return created.get();
  }

  public int openFiles() {
    return open.get();
  }

  @Override
  public File create() {
    created.incrementAndGet();
    open.incrementAndGet();
    return new HeapFile();
  }

  private final class HeapFile implements File {
    private byte[] content = new byte[0];
    private int size;
    private boolean closed;

    @Override
    public void append(byte[] bytes, int from, int length) {
      checkOpen();
      if (size + length > content.length) content = Arrays.copyOf(content, 2 * (size + length));
      System.arraycopy(bytes, from, content, size, length);
      size += length;
    }

    @Override
    public void read(long offset, byte[] into, int from, int length) {
      checkOpen();
      Objects.checkFromIndexSize(offset, length, size);
      System.arraycopy(content, (int) offset, into, from, length);
    }

    @Override
    public void close() {
      if (!closed) open.decrementAndGet();
      closed = true;
    }

    private void checkOpen() {
      if (closed) throw new IllegalStateException("The file is closed");
    }
  }
}
