package org.xccl.transport.tcp;

import java.io.EOFException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.ByteChannel;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.xccl.memory.Allocation;
import org.xccl.memory.Memory;
import org.xccl.transport.Link;
import org.xccl.transport.LinkClosedException;

/**
 * A link over TCP that connects on first use, so a rank has connections only to the peers that its
 * algorithms really use.
 */
final class TcpLink implements Link {
  /** Below this, a copy is cheaper than making a window on the caller's memory. */
  private static final int IN_PLACE_BYTES = 32 << 10;

  private static final int LARGEST_UNIT = 16;

  /** Off-heap buffers that all of a rank's links share, since one thread drives them. */
  static final class Staging {
    private static final int BYTES = 256 << 10;
    private final Allocation allocation = Allocation.offHeap(2L * BYTES);
    private final Memory out = allocation.memory().slice(0, BYTES);
    private final Memory in = allocation.memory().slice(BYTES, BYTES);
    private final ByteBuffer outWindow = out.window(0, BYTES);
    private final ByteBuffer inWindow = in.window(0, BYTES);

    /** The link whose unsent bytes are in {@link #out}. */
    private @Nullable TcpLink sender;

    void close() {
      allocation.close();
    }
  }

  private final int peer;
  private final Supplier<Staging> sharedStaging;
  private final Memory partial = Memory.ofArray(new byte[LARGEST_UNIT], 1);
  private final boolean initiates;
  private int partialBytes;
  private @Nullable Consumer<TcpLink> connect;
  private volatile @Nullable Connection connection;
  private volatile @Nullable IOException error;

  /** With a null {@code connect}, the peer is the one that connects. */
  TcpLink(int peer, Supplier<Staging> sharedStaging, @Nullable Consumer<TcpLink> connect) {
    this.peer = peer;
    this.sharedStaging = sharedStaging;
    this.connect = connect;
    this.initiates = connect != null;
  }

  void connected(Connection established) {
    connection = established;
  }

  void failed(IOException cause) {
    error = cause;
  }

  boolean isConnected() {
    return connection != null;
  }

  @Override
  public int peer() {
    return peer;
  }

  @Override
  public long send(Memory from, long at, long bytes) {
    try {
      ByteChannel channel = channel();
      if (channel == null) {
        return 0;
      }
      if (usableInPlace(from, bytes)) {
        return channel.write(from.window(at, (int) bytes));
      }
      Staging staging = sharedStaging.get();
      ByteBuffer window = staging.outWindow;
      if (staging.sender != this) {
        int length = (int) Math.min(bytes, Staging.BYTES);
        Memory.copy(from, at, staging.out, 0, length);
        window.clear().limit(length);
      }
      int written = channel.write(window);
      staging.sender = window.hasRemaining() ? this : null;
      return written;
    } catch (IOException e) {
      throw new LinkClosedException(peer, e);
    }
  }

  @Override
  public long receive(Memory into, long at, long bytes) {
    if (usableInPlace(into, bytes)) {
      return read(into.window(at, (int) bytes));
    }
    Staging staging = sharedStaging.get();
    int read = read(staging.inWindow.clear().limit((int) Math.min(bytes, Staging.BYTES)));
    Memory.copy(staging.in, 0, into, at, read);
    return read;
  }

  @Override
  public long receive(Sink sink, long bytes, int unit) {
    Staging staging = sharedStaging.get();
    int read =
        read(
            staging
                .inWindow
                .clear()
                .limit((int) Math.min(bytes, Staging.BYTES))
                .position(partialBytes));
    if (read == 0) {
      return 0;
    }
    // TCP may split an element; its first bytes wait here for the rest.
    Memory.copy(partial, 0, staging.in, 0, partialBytes);
    int whole = (partialBytes + read) / unit * unit;
    partialBytes += read - whole;
    Memory.copy(staging.in, whole, partial, 0, partialBytes);
    sink.accept(staging.in, 0, whole);
    return whole;
  }

  @Override
  public boolean mayProgress() {
    // A connected socket reports its own end. So does our attempt to connect, which the peer may
    // have accepted before it left.
    return initiates || isConnected();
  }

  private boolean usableInPlace(Memory memory, long bytes) {
    return bytes >= IN_PLACE_BYTES && !memory.isHeap() && memory.hasWindow();
  }

  private int read(ByteBuffer window) {
    try {
      ByteChannel channel = channel();
      int read = channel == null ? 0 : channel.read(window);
      if (read < 0) {
        throw new EOFException("the other end hung up");
      }
      return read;
    } catch (IOException e) {
      throw new LinkClosedException(peer, e);
    }
  }

  private @Nullable ByteChannel channel() throws IOException {
    Connection established = connection;
    if (established != null) {
      return established.channel();
    }
    IOException cause = error;
    if (cause != null) {
      throw cause;
    }
    if (connect != null) {
      connect.accept(this);
      connect = null;
    }
    return null;
  }
}
