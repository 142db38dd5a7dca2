package org.xccl.transport.tcp;

import java.io.EOFException;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.BindException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.SocketOption;
import java.net.StandardSocketOptions;
import java.nio.channels.SelectionKey;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import jdk.net.ExtendedSocketOptions;
import org.xccl.CommunicatorOptions;

/** Makes and accepts authenticated connections on an event loop. Callbacks run on that loop. */
public final class Connector {
  /**
   * Past this many unauthenticated connections the oldest is dropped. A time limit would not do
   * instead, because a real rank may sit in a long GC pause.
   */
  private static final int MOST_UNAUTHENTICATED = 2048;

  private static final int CONNECT_ATTEMPTS = 3;
  private static final long ACCEPT_RETRY_NANOS = 5_000_000_000L;

  /**
   * Ends an idle connection after two minutes without an answer, which is Spark's default network
   * timeout. The peer's kernel answers, so a paused process keeps its connections.
   */
  private static final Map<SocketOption<Integer>, Integer> KEEP_ALIVE =
      Map.of(
          ExtendedSocketOptions.TCP_KEEPIDLE, 60,
          ExtendedSocketOptions.TCP_KEEPINTERVAL, 10,
          ExtendedSocketOptions.TCP_KEEPCOUNT, 6);

  private final EventLoop loop;
  private final Secret secret;
  private final Set<SocketChannel> unauthenticated = new LinkedHashSet<>();
  private boolean acceptsFailing;
  private long acceptsFailingSince;

  public Connector(EventLoop loop, Secret secret) {
    this.loop = loop;
    this.secret = secret;
  }

  /** Listens on the first free port of the options' range, and returns that port. */
  public int listen(
      InetAddress address,
      CommunicatorOptions options,
      BiConsumer<ConnectionHeader, Connection> accepted)
      throws IOException {
    ServerSocketChannel server = bind(address, options.firstPort(), options.lastPort());
    loop.execute(() -> {
      try {
        loop.register(server, SelectionKey.OP_ACCEPT, () -> accept(server, accepted));
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
    });
    return server.socket().getLocalPort();
  }

  public void connect(
      InetSocketAddress address,
      ConnectionHeader header,
      Consumer<Connection> connected,
      Consumer<IOException> failed) {
    loop.execute(() -> connect(address, header, connected, failed, CONNECT_ATTEMPTS));
  }

  private void connect(
      InetSocketAddress address,
      ConnectionHeader header,
      Consumer<Connection> connected,
      Consumer<IOException> failed,
      int attempts) {
    // A listener with too many pending connections drops some, so only that failure is retried.
    Consumer<IOException> retry =
        e -> {
          if (e instanceof EOFException && attempts > 1) {
            connect(address, header, connected, failed, attempts - 1);
          } else {
            failed.accept(e);
          }
        };
    try {
      SocketChannel socket = SocketChannel.open();
      try {
        Connection connection = prepare(socket, true);
        boolean immediate = socket.connect(address);
        Handshake handshake = Handshake.asClient(connection.channel(), secret, header);
        drive(connection, immediate, handshake, unused -> connected.accept(connection), retry);
      } catch (IOException e) {
        socket.close();
        throw e;
      }
    } catch (IOException e) {
      failed.accept(e);
    }
  }

  private void accept(
      ServerSocketChannel server, BiConsumer<ConnectionHeader, Connection> accepted) {
    SocketChannel socket;
    try {
      socket = server.accept();
    } catch (IOException outOfDescriptors) {
      acceptFailed(outOfDescriptors);
      return;
    }
    acceptsFailing = false;
    if (socket == null) {
      return;
    }
    if (unauthenticated.size() >= MOST_UNAUTHENTICATED) {
      dropOldest();
    }
    unauthenticated.add(socket);
    try {
      Connection connection = prepare(socket, false);
      drive(
          connection,
          true,
          Handshake.asServer(connection.channel(), secret),
          header -> {
            unauthenticated.remove(socket);
            accepted.accept(header, connection);
          },
          refused -> drop(socket));
    } catch (IOException refused) {
      drop(socket);
    }
  }

  /**
   * Frees a descriptor for the next try. If accepting keeps failing, it throws, which ends the
   * event loop.
   */
  private void acceptFailed(IOException cause) {
    if (!acceptsFailing || !unauthenticated.isEmpty()) {
      acceptsFailing = true;
      acceptsFailingSince = System.nanoTime();
    }
    dropOldest();
    if (System.nanoTime() - acceptsFailingSince > ACCEPT_RETRY_NANOS) {
      throw new UncheckedIOException(
          "cannot accept a connection (" + cause.getMessage() + "). Raise ulimit -n.", cause);
    }
  }

  private void dropOldest() {
    unauthenticated.stream().findFirst().ifPresent(this::drop);
  }

  private void drop(SocketChannel socket) {
    unauthenticated.remove(socket);
    EventLoop.closeQuietly(socket);
  }

  /** Advances a handshake whenever its socket is ready, until it ends one way or the other. */
  private void drive(
      Connection connection,
      boolean connected,
      Handshake handshake,
      Consumer<ConnectionHeader> proven,
      Consumer<IOException> failed)
      throws IOException {
    SocketChannel socket = connection.socket();
    SelectionKey key = loop.register(socket, SelectionKey.OP_CONNECT, () -> {});
    Runnable advance =
        () -> {
          try {
            if (socket.finishConnect()) {
              ConnectionHeader header = handshake.advance();
              key.interestOps(header == null ? SelectionKey.OP_READ : 0);
              if (header != null) {
                proven.accept(header);
              }
            }
          } catch (IOException e) {
            connection.close();
            failed.accept(e);
          }
        };
    key.attach(advance);
    if (connected) {
      advance.run();
    }
  }

  private Connection prepare(SocketChannel socket, boolean client) throws IOException {
    socket.configureBlocking(false);
    socket.setOption(StandardSocketOptions.TCP_NODELAY, true);
    socket.setOption(StandardSocketOptions.SO_KEEPALIVE, true);
    for (Map.Entry<SocketOption<Integer>, Integer> option : KEEP_ALIVE.entrySet()) {
      if (socket.supportedOptions().contains(option.getKey())) {
        socket.setOption(option.getKey(), option.getValue());
      }
    }
    return new Connection(
        socket, secret.encrypts() ? new TlsChannel(socket, secret.tls(), client) : socket);
  }

  private static ServerSocketChannel bind(InetAddress address, int firstPort, int lastPort)
      throws IOException {
    for (int port = firstPort; ; port++) {
      // Use a new socket each time: one that loses a race for a port fails but stays bound.
      ServerSocketChannel server = ServerSocketChannel.open();
      try {
        server
            .bind(new InetSocketAddress(address, port), MOST_UNAUTHENTICATED)
            .configureBlocking(false);
        return server;
      } catch (BindException e) {
        server.close();
        if (port == lastPort) {
          String ports =
              lastPort == 0 ? "any port" : "any port from " + firstPort + " to " + lastPort;
          throw new IOException(
              "cannot listen on "
                  + ports
                  + " of "
                  + address.getHostAddress()
                  + ": "
                  + e.getMessage(),
              e);
        }
      }
    }
  }
}
