package org.xccl.contract;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.catchThrowable;

import java.io.ByteArrayOutputStream;
import java.io.Closeable;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Collectors;
import org.xccl.CommunicatorOptions;

/**
 * A proxy that plays the network between ranks. They listen on one loopback address and advertise
 * another, on which this forwards their traffic and keeps a copy.
 */
final class TcpProxy implements AutoCloseable {
  private final InetAddress advertised = InetAddress.getByAddress(new byte[] {127, 0, 0, 2});
  private final InetAddress bound = InetAddress.getByAddress(new byte[] {127, 0, 0, 1});
  private final ProcessResources own = ProcessResources.ofThisProcess();
  private final List<Integer> known = new ArrayList<>(own.listeningPorts());
  private final List<Closeable> sockets = new CopyOnWriteArrayList<>();
  private final List<ByteArrayOutputStream> copies = new CopyOnWriteArrayList<>();

  /** The ports whose connections are passed on, but not their bytes. */
  private final Set<Integer> cut = ConcurrentHashMap.newKeySet();

  TcpProxy() throws IOException {}

  CommunicatorOptions route(CommunicatorOptions options) {
    return options.withAddress(advertised).withBindAddress(bound).withSharedMemory(false);
  }

  /** Serves the ports that this process has opened since the last call, and returns them. */
  List<Integer> forwardNewPorts() throws IOException {
    List<Integer> ports = own.portsBesides(known);
    known.addAll(ports);
    for (int port : ports) {
      ServerSocket server = new ServerSocket(port, 50, advertised);
      sockets.add(server);
      untilClosed(() -> {
        while (true) {
          Socket client = server.accept();
          Socket upstream = new Socket(bound, port);
          Collections.addAll(sockets, client, upstream);
          untilClosed(() -> pass(client, upstream, port));
          untilClosed(() -> pass(upstream, client, port));
        }
      });
    }
    return ports;
  }

  void cut(List<Integer> ports) {
    cut.addAll(ports);
  }

  /** All that has passed, with one char for each byte. */
  String traffic() {
    return copies.stream().map(copy -> copy.toString(ISO_8859_1)).collect(Collectors.joining());
  }

  private void pass(Socket from, Socket to, int port) throws IOException {
    ByteArrayOutputStream copy = new ByteArrayOutputStream();
    copies.add(copy);
    byte[] bytes = new byte[1 << 16];
    to.setTcpNoDelay(true);
    for (int count; (count = from.getInputStream().read(bytes)) >= 0; ) {
      copy.write(bytes, 0, count);
      if (!cut.contains(port)) {
        to.getOutputStream().write(bytes, 0, count);
      }
    }
    to.shutdownOutput();
  }

  private interface Traffic {
    void run() throws IOException;
  }

  private static void untilClosed(Traffic traffic) {
    var unused = Await.inBackground(() -> catchThrowable(traffic::run));
  }

  @Override
  public void close() throws IOException {
    for (Closeable socket : sockets) {
      socket.close();
    }
  }
}
