package org.xccl.gpu;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.xccl.ElementType.FLOAT32;
import static org.xccl.ReduceOp.SUM;

import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.xccl.Backend;
import org.xccl.Communicator;
import org.xccl.ElementType;
import org.xccl.XcclBuffer;
import org.xccl.XcclException;
import org.xccl.XcclStream;
import org.xccl.XcclUnsupportedException;
import org.xccl.common.Uninterruptibles;
import org.xccl.contract.Check;
import org.xccl.contract.ThreadRanks;

/** Device memory, streams and the choice of device, on the doubles. */
@ExtendWith(Doubles.class)
@Tag(Doubles.EACH_NCCL)
class DeviceTest {
  /** Rank 1 waits here, so that rank 0's call cannot have finished. */
  private final Semaphore kernelPermits = new Semaphore(0);

  private static void onTwoRanks(Check.Body body) {
    ThreadRanks.run(Backend.named("nccl"), Doubles.ranks(2), body);
  }

  /** The first call waits for both ranks, since it connects them. */
  private void holdBackRankOne(Communicator comm) {
    Sums.ofArrays(comm);
    if (comm.rank() == 1) {
      kernelPermits.acquireUninterruptibly();
    }
  }

  @Test
  void allocatedMemoryIsZeroedAndOnTheDevice() {
    onTwoRanks(comm -> {
      XcclBuffer buffer = comm.allocate(FLOAT32, 1_234_567);
      assertThat(buffer.isDevice()).isTrue();
      Sums.expect(buffer, 0);
      assertThatThrownBy(buffer::asByteBuffer).isInstanceOf(XcclUnsupportedException.class);
    });
  }

  @Test
  void runningOutOfDeviceMemoryLeavesTheCommunicatorUsable() {
    onTwoRanks(comm -> {
      assertThatThrownBy(() -> comm.allocate(FLOAT32, 1L << 40))
          .isInstanceOf(XcclException.class)
          .hasMessageContaining("out of memory");
      Sums.ofArrays(comm);
    });
  }

  @Test
  void anotherLibrarysMemoryAndStreamWorkWithoutTouchingTheHost() {
    onTwoRanks(comm -> {
      ForeignLibrary.useDevice(comm.rank());
      long address = ForeignLibrary.upload(Sums.filled(Sums.COUNT, comm.rank() + 1));
      long handle = ForeignLibrary.newStream();
      XcclBuffer buffer = XcclBuffer.ofDevice(address, FLOAT32, Sums.COUNT);
      XcclStream stream = XcclStream.ofHandle(handle);
      ForeignLibrary.useDevice(3); // we must not rely on the thread's device
      comm.allReduce(buffer, buffer, SUM, stream);
      stream.synchronize();
      assertThat(ForeignLibrary.download(address, Sums.COUNT)).containsOnly(3);
      assertThat(Doubles.live()).doesNotContainKey("pinned");
      ForeignLibrary.call("cuStreamDestroy_v2", handle);
      ForeignLibrary.call("cuMemFree_v2", address);
    });
  }

  @Test
  void aForeignStreamMayBeDestroyedWhileOurCallIsOnIt() {
    try (ThreadRanks ranks = ThreadRanks.join(Backend.named("nccl"), Doubles.ranks(2))) {
      ranks.run(comm -> {
        XcclBuffer buffer = Sums.input(comm);
        long handle = ForeignLibrary.newStream();
        holdBackRankOne(comm);
        comm.allReduce(buffer, buffer, SUM, XcclStream.ofHandle(handle));
        ForeignLibrary.call("cuStreamDestroy_v2", handle);
        kernelPermits.release();
      });
    }
    Doubles.await(() -> Doubles.live().isEmpty());
    assertThat(Doubles.live()).isEmpty();
  }

  @Test
  void theLegacyDefaultStreamWorks() {
    onTwoRanks(comm -> {
      XcclBuffer buffer = Sums.input(comm);
      XcclStream legacy = XcclStream.ofHandle(0);
      comm.allReduce(buffer, buffer, SUM, legacy);
      legacy.synchronize();
      Sums.expect(buffer, 3);
    });
  }

  @Test
  void aForeignStreamOutlivesAFailedCommunicator() {
    XcclStream legacy = XcclStream.ofHandle(0);
    for (boolean fails : List.of(true, false)) {
      ThreadRanks.run(
          Backend.named("nccl"),
          Doubles.ranks(1),
          comm -> {
            XcclBuffer buffer = Sums.input(comm);
            comm.allReduce(buffer, buffer, SUM, legacy);
            if (fails) {
              comm.abort();
              assertThatThrownBy(comm::barrier).isInstanceOf(XcclException.class);
            } else {
              legacy.synchronize();
              Sums.expect(buffer, 1);
            }
          });
    }
  }

  @Test
  void aForeignStreamIsWaitedForOnAThreadThatJoinedNothing() {
    ThreadRanks.run(
        Backend.named("nccl"),
        Doubles.ranks(1),
        comm -> {
          XcclBuffer buffer = Sums.input(comm);
          long handle = ForeignLibrary.newStream();
          for (int fill = 0; fill < 1000; fill++) {
            ForeignLibrary.call("cuMemsetD8Async", buffer.address(), 0, 4L * Sums.COUNT, handle);
          }
          CompletableFuture.runAsync(XcclStream.ofHandle(handle)::synchronize).join();
          ForeignLibrary.call("cuStreamQuery", handle);
          ForeignLibrary.call("cuStreamDestroy_v2", handle);
        });
  }

  @Test
  void aForeignStreamOfUnknownDeviceIsRefusedAndNotSkipped() {
    try (ThreadRanks ranks = ThreadRanks.join(Backend.named("nccl"), Doubles.ranks(2))) {
      assertThatThrownBy(XcclStream.ofHandle(0)::synchronize)
          .isInstanceOf(XcclUnsupportedException.class)
          .hasMessageContaining("2 open on devices");
      ranks.run(Sums::ofArrays);
    }
  }

  /** A free would wait for the other library's work, which here lasts until the calls are done. */
  @Test
  void neitherAStagedCallNorAClosedBufferWaitsForTheWholeDevice() {
    onTwoRanks(comm -> {
      XcclBuffer send = XcclBuffer.of(Sums.filled(4 << 20, comm.rank() + 1));
      XcclBuffer recv = XcclBuffer.of(new float[4 << 20]);
      XcclBuffer spare = Sums.input(comm);
      comm.allToAll(send, recv);
      ForeignLibrary.whileAStreamIsBusy(() -> {
        comm.allToAll(send, recv);
        spare.close();
      });
      Sums.expect(recv.slice(2 << 20, 2 << 20), 2);
    });
  }

  @Test
  void thePerThreadDefaultStreamIsRefused() {
    ThreadRanks.run(
        Backend.named("nccl"),
        Doubles.ranks(1),
        comm -> {
          XcclBuffer buffer = Sums.input(comm);
          assertThatThrownBy(() -> comm.allReduce(buffer, buffer, SUM, XcclStream.ofHandle(2)))
              .isInstanceOf(IllegalArgumentException.class)
              .hasMessageContaining("per-thread default stream");
          Sums.ofArrays(comm);
        });
  }

  @Test
  void aCallOnAStreamReturnsBeforeThePeerHasMadeIt() {
    onTwoRanks(comm -> {
      XcclBuffer buffer = Sums.input(comm);
      XcclStream stream = comm.newStream();
      holdBackRankOne(comm);
      comm.allReduce(buffer, buffer, SUM, stream);
      comm.allReduce(buffer, buffer, SUM, stream);
      kernelPermits.release();
      stream.synchronize();
      Sums.expect(buffer, 6);
    });
  }

  @Test
  void oneStreamWaitsForAnother() {
    onTwoRanks(comm -> {
      XcclBuffer sum = Sums.input(comm);
      XcclBuffer copy = comm.allocate(FLOAT32, Sums.COUNT);
      XcclStream first = comm.newStream();
      XcclStream second = comm.newStream();
      holdBackRankOne(comm);
      comm.allReduce(sum, sum, SUM, first);
      second.waitFor(first);
      ForeignLibrary.call(
          "cuMemcpyDtoDAsync_v2", copy.address(), sum.address(), 4L * Sums.COUNT, second.handle());
      kernelPermits.release();
      second.synchronize();
      Sums.expect(copy, 3);
    });
  }

  @Test
  void aBufferClosedUnderAQueuedCallIsFreedOnlyAfterIt() {
    onTwoRanks(comm -> {
      XcclBuffer send = Sums.input(comm);
      XcclBuffer recv = comm.allocate(FLOAT32, Sums.COUNT);
      XcclStream stream = comm.newStream();
      holdBackRankOne(comm);
      comm.allReduce(send, recv, SUM, stream);
      send.close();
      kernelPermits.release();
      stream.synchronize();
      Sums.expect(recv, 3);
    });
  }

  /**
   * Rank 1 keeps some calls behind for as long as rank 0 goes on, so no stream falls idle by
   * chance.
   */
  @Test
  void closedBuffersDoNotPileUpBehindASlowerPeer() {
    int calls = 500;
    int lead = 8;
    AtomicInteger made = new AtomicInteger();
    onTwoRanks(comm -> {
      XcclBuffer kept = Sums.input(comm);
      XcclStream stream = comm.newStream();
      Sums.ofArrays(comm);
      for (int call = 0; call < calls; call++) {
        if (comm.rank() == 0) {
          try (XcclBuffer buffer = comm.allocate(FLOAT32, Sums.COUNT)) {
            comm.allReduce(buffer, buffer, SUM, stream);
          }
          made.incrementAndGet();
          assertThat(Doubles.live().getOrDefault("memory", 0)).isLessThan(200);
        } else {
          int awaited = call + lead;
          Uninterruptibles.until(() -> made.get() > awaited, Duration.ofMillis(50));
          comm.allReduce(kept, kept, SUM, stream);
        }
      }
      stream.synchronize();
    });
  }

  @Test
  void aFullDeviceFirstGetsBackClosedBuffers() {
    int count = 16 << 20;
    onTwoRanks(comm -> {
      XcclBuffer buffer = comm.allocate(FLOAT32, count);
      XcclStream stream = comm.newStream();
      Sums.ofArrays(comm);
      if (comm.rank() == 1) {
        kernelPermits.acquireUninterruptibly();
        Uninterruptibles.until(
            () -> false, Duration.ofMillis(300)); // so that rank 0 finds the device full
      }
      comm.allReduce(buffer.slice(0, 1), buffer.slice(0, 1), SUM, stream);
      if (comm.rank() == 0) {
        ForeignLibrary.whileTheDeviceIsFull(() -> {
          buffer.close();
          kernelPermits.release();
          Sums.expect(comm.allocate(FLOAT32, count).slice(0, 1), 0);
        });
      }
      stream.synchronize();
    });
  }

  @Test
  void closingABufferOrStreamGivesItBackAtOnce() {
    ThreadRanks.run(
        Backend.named("nccl"),
        Doubles.ranks(1),
        comm -> {
          Sums.input(comm).close();
          var before = Doubles.ours();
          try (XcclBuffer buffer = Sums.input(comm);
              XcclStream stream = comm.newStream()) {
            comm.allReduce(buffer, buffer, SUM, stream);
            assertThat(Doubles.ours()).isNotEqualTo(before);
          }
          assertThat(Doubles.ours()).isEqualTo(before);
        });
  }

  @Test
  void aLongArrayPassesThroughAFixedPoolOfPinnedMemory() {
    onTwoRanks(comm -> {
      float[] values = Sums.filled(12 << 20, comm.rank() + 1);
      comm.allReduce(values, SUM);
      Sums.expect(XcclBuffer.of(values), 3);
      comm.barrier();
      assertThat(Doubles.live()).containsEntry("pinned", 2 * 5).containsEntry("memory", 2 * 5);
      comm.barrier();
    });
  }

  @Test
  void aTypeThatNcclCannotReduceIsRefusedByName() {
    onTwoRanks(comm -> {
      XcclBuffer shorts = comm.allocate(ElementType.INT16, 8);
      assertThatThrownBy(() -> comm.allReduce(shorts, shorts, SUM))
          .isInstanceOf(XcclUnsupportedException.class)
          .hasMessageContaining("INT16");
      Sums.ofArrays(comm);
    });
  }

  @Test
  void theBackendDescribesItsLibrariesAndDevices() {
    assertThat(Backend.named("nccl").describe())
        .matches(
            "nccl .NCCL 2\\.\\d+\\.\\d+, driver for CUDA \\d+\\.\\d(, GPU \\d: test double){4}.");
  }

  @Test
  void aDeviceIsChosenByIndexOrUuid() {
    ThreadRanks.run(
        Backend.named("nccl"),
        List.of(
            ThreadRanks.loopback().withDevice(Doubles.uuid(3)),
            ThreadRanks.loopback().withDevice(2)),
        comm -> {
          assertThat(comm.device()).hasValue(3 - comm.rank());
          Sums.ofArrays(comm);
        });
  }

  @Test
  void aDeviceThatIsNotThereIsAnErrorThatListsTheOthers() {
    assertThatThrownBy(() ->
            ThreadRanks.join(
                Backend.named("nccl"), Doubles.ranks(1, options -> options.withDevice(7))))
        .hasMessageContainingAll("no device 7", Doubles.uuid(3));
  }
}
