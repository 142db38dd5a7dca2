package org.xccl.contract;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.xccl.ElementType;
import org.xccl.ReduceOp;
import org.xccl.XcclBuffer;

class LargeBufferTest {
  private static final long COUNT = (2L << 30) / Integer.BYTES + 1_000_003;
  private static final int PIECE = 1 << 20;

  @Test
  void anAllReducePast2GibibytesIsRightInEveryElement() throws IOException {
    long needed = 2 * COUNT * Integer.BYTES + (2L << 30);
    assumeTrue(
        availableBytes() > needed, "This test needs " + (needed >> 20) + " MiB of free memory");
    Layout.sharedMemory(2)
        .run(comm -> {
          XcclBuffer buffer = comm.allocate(ElementType.INT32, COUNT);
          for (long at = 0; at < COUNT; at += PIECE) {
            int[] piece = multiples(at, comm.rank() + 1);
            buffer.slice(at, piece.length).copyFrom(XcclBuffer.of(piece));
          }
          comm.allReduce(buffer, buffer, ReduceOp.SUM);
          for (long at = 0; at < COUNT; at += PIECE) {
            int[] expected = multiples(at, 3);
            int[] actual = new int[expected.length];
            XcclBuffer.of(actual).copyFrom(buffer.slice(at, actual.length));
            assertThat(Arrays.mismatch(actual, expected))
                .as("the first wrong element from %d", at)
                .isEqualTo(-1);
          }
        });
  }

  /** The piece that starts at {@code first}, with each element a multiple of its index. */
  private static int[] multiples(long first, int factor) {
    int[] piece = new int[(int) Math.min(PIECE, COUNT - first)];
    for (int i = 0; i < piece.length; i++) {
      piece[i] = ((int) first + i) * factor;
    }
    return piece;
  }

  /** The JVM knows a container's limit, but counts Linux's page cache as taken. */
  private static long availableBytes() throws IOException {
    var system =
        (com.sun.management.OperatingSystemMXBean) ManagementFactory.getOperatingSystemMXBean();
    Path table = Path.of("/proc/meminfo");
    return (Files.exists(table) ? Files.readAllLines(table) : List.<String>of())
        .stream()
            .filter(line -> line.startsWith("MemAvailable:"))
            .map(line ->
                Math.min(
                    Long.parseLong(line.replaceAll("\\D", "")) << 10, system.getTotalMemorySize()))
            .findFirst()
            .orElseGet(system::getFreeMemorySize);
  }
}
