package org.xccl.contract;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.xccl.contract.Layout.CPU;
import static org.xccl.contract.Layout.LOOPBACK;

import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.xccl.ElementType;
import org.xccl.UniqueId;
import org.xccl.XcclAbortedException;
import org.xccl.XcclMismatchException;

class LeakTest {
  private static final List<Layout> LAYOUTS =
      List.of(
          Layout.sharedMemory(3), Layout.tcp(3), Layout.hosts("aba"), Layout.tcp(2).encrypted());

  @Test
  void communicatorsThatEndWellOrBadlyLeaveNothingBehind() {
    ProcessResources own = ProcessResources.ofThisProcess();
    useCommunicators(); // the JDK keeps a few descriptors from its first use of sockets
    Await.pause(Duration.ofMillis(100));
    Set<Thread> threads = Thread.getAllStackTraces().keySet();
    List<String> descriptors = own.descriptors();
    List<Path> files = own.sharedFiles();

    for (int round = 0; round < 8; round++) {
      useCommunicators();
    }

    Await.eventually(() -> {
      assertThat(Thread.getAllStackTraces().keySet())
          .filteredOn(thread -> thread.getName().startsWith("xccl-"))
          .isSubsetOf(threads);
      assertThat(own.descriptors())
          .filteredOn(each -> !each.endsWith(".jar"))
          .isSubsetOf(descriptors);
      assertThat(own.sharedFiles()).isSubsetOf(files);
    });
  }

  private static void useCommunicators() {
    for (Layout layout : LAYOUTS) {
      layout.run(comm -> Sums.verify(comm, comm.allocate(ElementType.INT32, 10_000)));
      layout.run(comm ->
          assertThatThrownBy(
                  () -> Sums.verify(comm, comm.allocate(ElementType.INT32, 10_000 + comm.rank())))
              .isInstanceOf(XcclMismatchException.class));
      // Cancelled before it has even reached the bootstrap server.
      Duration brief = Duration.ofMillis(200);
      UniqueId id =
          CPU.uniqueId(layout.options().get(0).withTimeout(brief).withStartTimeout(brief));
      assertThatThrownBy(() -> CPU.initRank(2, id, 0, LOOPBACK.withCancellation(() -> true)))
          .isInstanceOf(XcclAbortedException.class);
    }
  }
}
