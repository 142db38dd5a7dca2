package org.xccl.contract;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.xccl.Communicator;
import org.xccl.ElementType;
import org.xccl.ReduceOp;
import org.xccl.XcclBuffer;

/** Float sums depend on their order, so these hold only while timing cannot change that order. */
class RepeatabilityTest {
  static Stream<Layout> layouts() {
    return Stream.of(Layout.sharedMemory(5), Layout.tcp(5), Layout.hosts("abacba"));
  }

  @ParameterizedTest
  @MethodSource("layouts")
  void everyRankOfEveryRunGetsTheSameBits(Layout layout) {
    Set<List<Integer>> outcomes = ConcurrentHashMap.newKeySet();
    for (int run = 0; run < 3; run++) {
      int late = run;
      layout.run(comm -> outcomes.add(digests(comm, late)));
    }
    assertThat(outcomes).hasSize(1);
  }

  /** A digest of the sum for each algorithm's sizes, in private memory and then in allocated. */
  private static List<Integer> digests(Communicator comm, int late) {
    List<Integer> digests = new ArrayList<>();
    for (int count : new int[] {100, 5000, 50_000, 500_000}) {
      for (XcclBuffer sums :
          List.of(XcclBuffer.of(new double[count]), comm.allocate(ElementType.FLOAT64, count))) {
        double[] values =
            new SplittableRandom(comm.rank()).doubles(count, -1, 1).map(x -> 1 / x).toArray();
        sums.copyFrom(XcclBuffer.of(values));
        if (comm.rank() == late) {
          Await.pause(Duration.ofMillis(3));
        }
        comm.allReduce(sums, sums, ReduceOp.SUM);
        XcclBuffer.of(values).copyFrom(sums);
        digests.add(Arrays.hashCode(values));
      }
    }
    return digests;
  }
}
