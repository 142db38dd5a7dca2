package org.xccl.contract;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.xccl.contract.Layout.CPU;
import static org.xccl.contract.Layout.LOOPBACK;

import java.io.IOException;
import java.time.Duration;
import java.util.Collections;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.xccl.CommunicatorOptions;
import org.xccl.UniqueId;
import org.xccl.XcclTimeoutException;

/** What the network sees of a communicator, and what happens when it stops carrying it. */
class NetworkTest {
  private static final String LABEL = "a label to look for";
  private static final String DATA = "some data to look for";

  @ParameterizedTest(name = "TLS: {0}")
  @ValueSource(booleans = {false, true})
  void theSecretNeverTravelsAndUnderTlsNothingIsPlain(boolean tls) throws IOException {
    try (TcpProxy proxy = new TcpProxy()) {
      CommunicatorOptions options = proxy.route(LOOPBACK.withEncryption(tls).withLabel(LABEL));
      UniqueId id = CPU.uniqueId(options);
      proxy.forwardNewPorts();
      byte[] data = DATA.repeat(5000).getBytes(UTF_8);
      // Only the id says whether to encrypt, so no rank can opt out.
      try (ThreadRanks ranks =
          ThreadRanks.join(CPU, id, Collections.nCopies(2, options.withEncryption(false)))) {
        proxy.forwardNewPorts();
        ranks.run(
            comm -> assertThat(comm.allGather(data)).isDeepEqualTo(new byte[][] {data, data}));
      }

      String traffic = proxy.traffic();
      assertThat(traffic.length()).isGreaterThan(2 * data.length);
      assertThat(traffic.contains(DATA)).as("data is plain").isEqualTo(!tls);
      assertThat(traffic.contains(LABEL)).as("control messages are plain").isEqualTo(!tls);
      assertThat(new UniqueIdSecret(id).spellings()).noneMatch(traffic::contains);
    }
  }

  @Test
  void aCutLinkEndsAtTheDeadline() throws IOException {
    try (TcpProxy proxy = new TcpProxy()) {
      CommunicatorOptions options = proxy.route(LOOPBACK);
      UniqueId id = CPU.uniqueId(options);
      proxy.forwardNewPorts();
      try (ThreadRanks ranks =
          ThreadRanks.join(
              CPU, id, Collections.nCopies(2, options.withTimeout(Duration.ofMillis(300))))) {
        proxy.cut(proxy.forwardNewPorts());
        ranks.run(comm ->
            assertThatThrownBy(comm::barrier)
                .isInstanceOf(XcclTimeoutException.class)
                .hasMessageContainingAll("rank 0", "rank 1", "a link between them is cut"));
      }
    }
  }
}
