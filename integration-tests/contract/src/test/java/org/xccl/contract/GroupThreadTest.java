package org.xccl.contract;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.List;
import org.junit.jupiter.api.Test;
import org.xccl.Communicator;
import org.xccl.ElementType;
import org.xccl.XcclBuffer;
import org.xccl.XcclUnsupportedException;

/** A group belongs to the thread that opened it. */
class GroupThreadTest {
  @Test
  void anotherThreadsCallsDuringAGroupAreRefusedAndTheGroupCompletes() {
    Layout.sharedMemory(2)
        .run(comm -> {
          int peer = 1 - comm.rank();
          int[] received = {-1};
          comm.group(() -> {
            comm.send(XcclBuffer.of(new int[] {comm.rank()}), peer);
            XcclBuffer other = XcclBuffer.of(new int[1]);
            List.<Runnable>of(
                    () -> comm.recv(other, peer),
                    () -> comm.send(other, peer),
                    () -> comm.group(() -> comm.recv(other, peer)),
                    () -> comm.allGather(new byte[1]),
                    () -> comm.allocate(ElementType.INT32, 1),
                    comm::barrier)
                .forEach(GroupThreadTest::assertRefusedOnAnotherThread);
            comm.allocate(ElementType.INT32, 1).close();
            comm.recv(XcclBuffer.of(received), peer);
          });
          assertThat(received).containsExactly(peer);
          assertThat(Await.failing(comm::barrier).join()).isNull();
        });
  }

  @Test
  void aGroupCannotOpenDuringAnotherThreadsCall() {
    try (ThreadRanks ranks = Layout.sharedMemory(2).join()) {
      Communicator comm = ranks.communicator(0);
      BlockedThread waiter = BlockedThread.in(comm::barrier);
      assertRefusedOnAnotherThread(() -> comm.group(ranks.communicator(1)::abort));
      ranks.communicator(1).barrier();
      assertThat(waiter.thrown().join()).isNull();
    }
  }

  @Test
  void aGroupWhoseBodyThrowsLeavesTheCommunicatorToOtherThreads() {
    Layout.sharedMemory(1)
        .run(comm -> {
          assertThatThrownBy(() -> comm.group(comm::barrier))
              .isInstanceOf(IllegalArgumentException.class);
          assertThat(Await.failing(comm::barrier).join()).isNull();
        });
  }

  private static void assertRefusedOnAnotherThread(Runnable call) {
    assertThat(Await.failing(call).join())
        .isInstanceOf(XcclUnsupportedException.class)
        .hasMessageContaining("Another thread");
  }
}
