package org.xccl.it;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import org.apache.spark.resource.ResourceProfile;
import org.apache.spark.resource.ResourceProfileBuilder;
import org.apache.spark.resource.TaskResourceRequests;
import org.apache.spark.sql.SparkSession;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.xccl.job.SparkXccl;
import org.xccl.job.XcclContext;
import org.xccl.job.XcclJob;

/** Several ranks in one executor, on encrypted links within a port range. */
final class LayoutTest {
  @RegisterExtension
  static final TestCluster CLUSTER =
      TestCluster.executors(2, 2)
          .with("spark.authenticate", "true")
          .with("spark.authenticate.secret", "only for this test")
          .with("spark.network.crypto.enabled", "true")
          .with("spark.xccl.ports", "23400-23499")
          .with("spark.xccl.sharedMemory", "false");

  private static XcclJob<Integer> job() {
    return SparkXccl.over(CLUSTER.numbers(100, 8));
  }

  @Test
  void everySlotIsARankByDefault() {
    assertThat(job().run((comm, rows) -> Ranks.total(comm, rows) + " " + comm.transport()))
        .hasSize(4)
        .containsOnly("4950 TCP with TLS");
    assertThat(job().run((comm, rows) -> comm.localRank())).containsExactly(0, 1, 2, 3);
  }

  @Test
  void ranksPerExecutorSpreadsThem() {
    for (int round = 0; round < 3; round++) {
      assertThat(job().ranksPerExecutor(1).run((comm, rows) -> Ranks.pid()))
          .hasSize(2)
          .doesNotHaveDuplicates();
    }
    assertThatThrownBy(() -> job().ranksPerExecutor(1).ranks(3).run(Ranks::total))
        .hasMessageContaining("hold 2");
  }

  /**
   * With fewer ranks than slots, a task often holds the end of a communicator that the others lack.
   */
  @Test
  void aKeptCommunicatorThatCannotBeReusedIsClosed() {
    for (int round = 0; round < 12; round++) {
      assertThat(job().ranks(3).run(Ranks::total)).containsOnly(4950L);
    }
    SparkXccl.releaseCommunicators(CLUSTER.context().sc());
    Ranks.awaitNoneKept(CLUSTER.numbers(8, 8));
  }

  @Test
  void aProfileSetsEachRanksResources() {
    ResourceProfile whole =
        new ResourceProfileBuilder().require(new TaskResourceRequests().cpus(2)).build();
    assertThat(job().resources(whole).run((comm, rows) -> XcclContext.get().cores()))
        .containsExactly(2, 2);
  }

  @Test
  void aFullPortRangeIsNamed() throws IOException {
    try (ServerSocket taken = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
      String port = Integer.toString(taken.getLocalPort());
      SparkSession session = CLUSTER.session().newSession();
      session.conf().set("spark.xccl.ports", port + "-" + port);
      assertThatThrownBy(() -> SparkXccl.over(session.range(4)).run(Ranks::total))
          .hasMessageContaining("any port from " + port + " to " + port);
    }
  }
}
