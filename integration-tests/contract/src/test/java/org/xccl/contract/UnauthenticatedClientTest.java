package org.xccl.contract;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.xccl.contract.Layout.CPU;
import static org.xccl.contract.Layout.LOOPBACK;

import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.net.InetAddress;
import java.net.Socket;
import java.net.SocketException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.ValueSource;
import org.xccl.CommunicatorOptions;
import org.xccl.ReduceOp;
import org.xccl.UniqueId;
import org.xccl.XcclPeerLostException;

/** Callers without the secret, on ports that this process has itself just opened. */
@ParameterizedClass(name = "TLS: {0}")
@ValueSource(booleans = {false, true})
class UnauthenticatedClientTest {
  private final CommunicatorOptions options;
  private final List<Socket> clients = new ArrayList<>();

  UnauthenticatedClientTest(boolean tls) {
    options = LOOPBACK.withSharedMemory(false).withEncryption(tls);
  }

  @AfterEach
  void closeClients() throws IOException {
    for (Socket client : clients) {
      client.close();
    }
  }

  @Test
  void unauthenticatedClientsNeitherJoinNorDisturb() throws IOException {
    ProcessResources own = ProcessResources.ofThisProcess();
    List<Integer> earlier = own.listeningPorts();
    UniqueId id = CPU.uniqueId(options);
    sendGarbage(own.portsBesides(earlier), 1);
    try (ThreadRanks ranks = ThreadRanks.join(CPU, id, Collections.nCopies(3, options))) {
      // Ranks connect to each other on first use, so these clients arrive before the real ones.
      sendGarbage(own.portsBesides(earlier), 4);
      ranks.run(Sums::verify);
      sendGarbage(own.portsBesides(earlier), 4);
      ranks.run(Sums::verify);
    }
  }

  @Test
  void aWrongSecretIsRefusedAndNoMessageShowsEither() {
    UniqueId id = CPU.uniqueId(options);
    UniqueIdSecret secret = new UniqueIdSecret(id);
    Throwable refusal = catchThrowable(() -> CPU.initRank(2, secret.guessedWrong(), 1, options));
    assertThat(refusal).isInstanceOf(XcclPeerLostException.class);

    List<Object> shown = new CopyOnWriteArrayList<>(List.of(id, options, CPU, refusal));
    shown.add(catchThrowable(() -> UniqueId.fromBytes(Arrays.copyOf(id.toBytes(), 100))));
    try (ThreadRanks ranks = ThreadRanks.join(CPU, id, Collections.nCopies(2, options))) {
      ranks.run(Sums::verify);
      shown.add(catchThrowable(() -> CPU.initRank(2, id, 1, options)));
      ranks.run(comm ->
          Collections.addAll(
              shown,
              comm,
              catchThrowable(() -> comm.allReduce(new long[comm.rank()], ReduceOp.SUM))));
    }
    assertThat(shown)
        .doesNotContainNull()
        .map(UnauthenticatedClientTest::printed)
        .allSatisfy(text -> assertThat(text).doesNotContain(secret.spellings()));
  }

  private static String printed(Object value) {
    StringWriter text = new StringWriter().append(value.toString());
    if (value instanceof Throwable thrown) {
      thrown.printStackTrace(new PrintWriter(text));
    }
    return text.toString();
  }

  private void sendGarbage(List<Integer> ports, int expected) throws IOException {
    assertThat(ports).hasSize(expected);
    SplittableRandom random = new SplittableRandom(DynamicChecks.SEED);
    for (int port : ports) {
      call(port, new byte[0]);
      call(port, new byte[] {22, 3});
      call(port, new byte[0]).close();
      for (byte[] start :
          List.of(
              new byte[0],
              "GET / HTTP/1.1\r\n\r\n".getBytes(UTF_8),
              new byte[] {0x7f, -1, -1, -1}, // a frame of 2 GiB
              new byte[] {22, 3, 3, 0x7f, 0}, // TLS records past the standard's limit
              new byte[] {22, 3, 3, -1, -1})) {
        byte[] garbage = new byte[40_000];
        random.nextBytes(garbage);
        System.arraycopy(start, 0, garbage, 0, start.length);
        assertDropped(port, garbage);
      }
    }
  }

  private void assertDropped(int port, byte[] garbage) throws IOException {
    try {
      assertThat(call(port, garbage).getInputStream().readAllBytes())
          .as("more than a greeting")
          .hasSizeLessThan(32);
    } catch (SocketException reset) {
      // Dropped with garbage still unread. A socket that is kept times out instead.
    }
  }

  private Socket call(int port, byte[] bytes) throws IOException {
    Socket socket = new Socket(InetAddress.getLoopbackAddress(), port);
    clients.add(socket);
    socket.setSoTimeout((int) Await.LIMIT.toMillis());
    socket.getOutputStream().write(bytes);
    return socket;
  }
}
