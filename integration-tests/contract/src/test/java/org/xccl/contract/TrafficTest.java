package org.xccl.contract;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.xccl.Communicator;
import org.xccl.ReduceOp;

/**
 * How the traffic of an all-reduce grows with the rank count, by the kernel's counts for each
 * thread.
 */
class TrafficTest {
  private static final Path COUNTS = Path.of("/proc/thread-self/io");

  private static long count(String name) {
    try (Stream<String> lines = Files.lines(COUNTS)) {
      return lines
          .filter(line -> line.startsWith(name))
          .mapToLong(line -> Long.parseLong(line.replaceAll("\\D", "")))
          .sum();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** For a call whose connections have been made. */
  private static long growthOf(String name, Communicator comm, int bytes) {
    float[] values = new float[bytes / Float.BYTES];
    comm.allReduce(values, ReduceOp.SUM);
    long before = count(name);
    comm.allReduce(values, ReduceOp.SUM);
    return count(name) - before;
  }

  private static long sockets() throws IOException {
    try (Stream<Path> descriptors = Files.list(Path.of("/proc/self/fd"))) {
      return descriptors.filter(TrafficTest::isSocket).count();
    }
  }

  private static boolean isSocket(Path descriptor) {
    try {
      return Files.readSymbolicLink(descriptor).toString().startsWith("socket:");
    } catch (IOException closedSince) {
      return false;
    }
  }

  @ParameterizedTest
  @ValueSource(ints = {8, 12, 16, 32})
  void bytesStayFlatWhileRoundsAndConnectionsGrowWithTheLogarithm(int ranks) throws IOException {
    assumeTrue(Files.exists(COUNTS), "Needs Linux's I/O counts for each thread");
    int log = Integer.SIZE - Integer.numberOfLeadingZeros(ranks - 1);
    long socketsBefore = sockets();
    try (ThreadRanks threads = Layout.tcp(ranks).join()) {
      threads.run(comm -> {
        // Each round is one message of data, and one that compares the call.
        assertThat(growthOf("syscw", comm, 64)).as("messages").isLessThanOrEqualTo(2L * log);
        // Other rank counts fold onto a power of two at middling sizes, which costs some ranks
        // more.
        for (int bytes :
            Integer.bitCount(ranks) == 1 ? List.of(256 << 10, 8 << 20) : List.of(8 << 20)) {
          assertThat(growthOf("wchar", comm, bytes) / (2.0 * (ranks - 1) / ranks * bytes))
              .as("bytes over the least")
              .isCloseTo(1, within(0.01));
        }
      });
      // Each rank has both ends of about log n links for calls and one of log n for data, its ring
      // neighbours, a listener and both ends of its connection to the bootstrap server.
      assertThat(sockets() - socketsBefore).isLessThanOrEqualTo(ranks * (3L * log + 5) + 1);
    }
  }
}
