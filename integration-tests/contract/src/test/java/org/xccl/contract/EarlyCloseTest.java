package org.xccl.contract;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BooleanSupplier;
import java.util.stream.Stream;
import org.junit.jupiter.api.Named;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import org.xccl.Communicator;
import org.xccl.XcclBuffer;

/** A rank may close as soon as its own last call returns, however far behind the others are. */
class EarlyCloseTest {
  static Stream<Arguments> lastCalls() {
    List<Named<Check.Body>> calls =
        List.of(
            Named.of("barrier", Communicator::barrier),
            Named.of("broadcast", EarlyCloseTest::broadcastFromLast),
            Named.of("allGather", Expect::usable));
    return Stream.concat(Layout.eachTransport(), Stream.of(Layout.sharedMemory(11)))
        .flatMap(layout -> calls.stream().map(call -> Arguments.of(layout, call)));
  }

  @ParameterizedTest(name = "{0}, {1}")
  @MethodSource("lastCalls")
  void aPausedRankDoesNotMistakeThatForLeavingItBehind(Layout layout, Check.Body lastCall) {
    ThreadLocal<Boolean> pauses = ThreadLocal.withInitial(() -> false);
    // Every wait polls this, so it can pause a rank in mid-wait as a garbage collector might.
    BooleanSupplier neverCancelled =
        () -> {
          if (pauses.get()) {
            Await.pause(Duration.ofMillis(25));
          }
          return false;
        };
    Set<Integer> finished = ConcurrentHashMap.newKeySet();
    layout
        .with(each -> each.withCancellation(neverCancelled))
        .run(comm -> {
          pauses.set(comm.rank() == 0);
          if (comm.rank() == comm.size() - 1) {
            Await.pause(Duration.ofMillis(90));
          }
          lastCall.run(comm);
          finished.add(comm.rank());
        });
    assertThat(finished).hasSameSizeAs(layout.options());
  }

  private static void broadcastFromLast(Communicator comm) {
    int[] values = {comm.rank()};
    comm.broadcast(XcclBuffer.of(values), comm.size() - 1);
    assertThat(values).containsExactly(comm.size() - 1);
  }
}
