package org.xccl.contract;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.xccl.contract.Layout.CPU;
import static org.xccl.contract.Layout.LOOPBACK;

import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.xccl.Backend;
import org.xccl.ElementType;
import org.xccl.ReduceOp;
import org.xccl.UniqueId;
import org.xccl.XcclBuffer;
import org.xccl.XcclException;
import org.xccl.XcclStream;

/**
 * Bad input that does not depend on the backend. {@link ArgumentChecks} covers each call's
 * arguments.
 */
class BadInputTest {
  @Test
  void everyDamagedOrCutIdIsRefused() {
    UniqueId id = CPU.uniqueId(LOOPBACK);
    byte[] bytes = id.toBytes();
    assertThat(bytes).hasSize(CPU.uniqueIdSize());
    for (int bit = 0; bit < bytes.length * Byte.SIZE; bit++) {
      byte[] damaged = bytes.clone();
      damaged[bit / Byte.SIZE] ^= (byte) (1 << bit % Byte.SIZE);
      assertRefused("unique id", () -> UniqueId.fromBytes(damaged));
    }
    for (int length = 0; length < bytes.length + 8; length++) {
      byte[] resized = Arrays.copyOf(bytes, length);
      if (length != bytes.length) {
        assertRefused("unique id", () -> UniqueId.fromBytes(resized));
      }
    }
    assertThat(UniqueId.fromBytes(bytes)).isEqualTo(id);
    CPU.initRank(1, id, 0, LOOPBACK).close();
  }

  @Test
  void badArgumentsToInitLeaveTheIdUsable() {
    UniqueId id = CPU.uniqueId(LOOPBACK);
    assertRefused("ranks, not 0", () -> CPU.initRank(0, id, 0));
    assertRefused("ranks, not", () -> CPU.initRank(Integer.MAX_VALUE, id, 0));
    assertRefused("rank is -1", () -> CPU.initRank(2, id, -1));
    assertRefused("rank is 2", () -> CPU.initRank(2, id, 2));
    assertRefused("id is null", () -> CPU.initRank(2, null, 0));
    assertRefused("options is null", () -> CPU.initRank(2, id, 0, null));
    try (ThreadRanks ranks = ThreadRanks.join(CPU, id, Layout.tcp(2).options())) {
      ranks.run(Expect::usable);
    }
  }

  @Test
  void badNamesAndOptionsAreRefused() {
    assertRefused("name is null", () -> Backend.named(null));
    assertRefused("bytes is null", () -> UniqueId.fromBytes(null));
    assertRefused("options is null", () -> CPU.uniqueId(null));
    assertRefused("must be positive", () -> LOOPBACK.withTimeout(Duration.ZERO));
    assertRefused("must be positive", () -> LOOPBACK.withStartTimeout(Duration.ofSeconds(-1)));
    assertRefused("not a range", () -> LOOPBACK.withPorts(2000, 1999));
    assertRefused("not a range", () -> LOOPBACK.withPorts(1, 65_536));
    assertRefused(
        "cannot connect to", () -> LOOPBACK.withAddress(new InetSocketAddress(0).getAddress()));
    assertRefused("negative", () -> LOOPBACK.withDevice(-1));
  }

  @Test
  void badBuffersAreRefused() {
    assertRefused("array is null", () -> XcclBuffer.of((float[]) null));
    assertRefused("buffer is null", () -> XcclBuffer.of(null, ElementType.INT8));
    assertRefused("type is null", () -> XcclBuffer.of(ByteBuffer.allocate(1), null));
    assertRefused("type is null", () -> XcclBuffer.of(new int[1]).as(null));
    assertRefused(
        "whole number",
        () ->
            XcclBuffer.of(
                ByteBuffer.allocate(7).order(ByteOrder.nativeOrder()), ElementType.INT32));
    assertRefused("do not fit", () -> XcclBuffer.of(new int[4]).slice(-1, 1));
    assertRefused("do not fit", () -> XcclBuffer.of(new int[4]).slice(5, 0));
    assertRefused("address is null", () -> XcclBuffer.ofDevice(0, ElementType.INT32, 1));
    assertRefused("not aligned", () -> XcclBuffer.ofDevice(2, ElementType.INT32, 1));
    assertRefused("count", () -> XcclBuffer.ofDevice(8, ElementType.INT32, -1));
  }

  @Test
  void theCpuBackendNeverTouchesADeviceAddress() {
    Layout.sharedMemory(2)
        .run(comm -> {
          XcclBuffer foreign = XcclBuffer.ofDevice(8, ElementType.INT32, 2);
          XcclBuffer host = XcclBuffer.of(new int[2]);
          assertRefused("device memory", () -> comm.allReduce(foreign, host, ReduceOp.SUM));
          assertRefused("device memory", () -> comm.allReduce(List.of(foreign), ReduceOp.SUM));
          assertRefused("device memory", () -> comm.allToAll(host, foreign));
          assertRefused("device memory", () -> comm.send(foreign, 1 - comm.rank()));
          assertRefused("device memory", () -> host.copyFrom(foreign));
          Expect.usable(comm);
        });
  }

  @Test
  void emptyDeviceBuffersAreLegalOnTheCpu() {
    Layout.sharedMemory(2)
        .run(comm -> {
          XcclBuffer empty = XcclBuffer.ofDevice(0, ElementType.INT32, 0);
          comm.allReduce(empty, empty, ReduceOp.SUM);
          comm.allToAll(empty, empty);
          XcclBuffer.of(new int[0]).copyFrom(empty);
          int[] gathered = new int[1];
          comm.allGather(
              comm.rank() == 0 ? empty : XcclBuffer.of(new int[] {7}),
              XcclBuffer.of(gathered),
              new long[] {0, 1});
          assertThat(gathered).containsExactly(7);
        });
  }

  @Test
  void aClosedCommunicatorRefusesCallsAndHasFreedItsBuffers() {
    Layout.sharedMemory(2)
        .run(comm -> {
          XcclBuffer buffer = comm.allocate(ElementType.INT32, Sums.COUNT);
          XcclBuffer slice = buffer.slice(1, 1);
          XcclStream stream = comm.newStream();
          comm.close();
          comm.close();
          comm.abort();
          Stream.<Runnable>of(
                  comm::barrier,
                  comm::newStream,
                  () -> comm.allReduce(new double[1], ReduceOp.SUM),
                  () -> comm.send(XcclBuffer.of(new int[1]), 1 - comm.rank()),
                  () -> comm.allocate(ElementType.INT8, 1),
                  buffer::address,
                  buffer::asByteBuffer,
                  () -> slice.copyFrom(XcclBuffer.of(new int[1])),
                  stream::synchronize)
              .forEach(use ->
                  assertThatThrownBy(use::run)
                      .isInstanceOf(XcclException.class)
                      .hasMessageContaining("is closed"));
          buffer.close();
          stream.close();
        });
  }

  @ParameterizedTest
  @ValueSource(ints = {1, 2})
  void aViewUsedAfterCloseCannotCrashTheJvm(int ranks) {
    Layout.sharedMemory(ranks)
        .run(comm -> {
          XcclBuffer buffer = comm.allocate(ElementType.INT32, Sums.COUNT);
          ByteBuffer view = buffer.asByteBuffer();
          buffer.close();
          Sums.verify(comm, XcclBuffer.of(view, ElementType.INT32));
        });
  }

  @Test
  void runningOutOfMemoryIsAPlainErrorThatLeavesTheCommunicatorUsable() {
    Layout.sharedMemory(2)
        .run(comm -> {
          assertThatThrownBy(() -> comm.allocate(ElementType.INT8, 1L << 50))
              .isExactlyInstanceOf(XcclException.class)
              .hasMessageContaining("Cannot allocate " + (1L << 50) + " bytes");
          Expect.usable(comm);
        });
  }

  private static void assertRefused(String fragments, Runnable action) {
    assertThatIllegalArgumentException().isThrownBy(action::run).withMessageContaining(fragments);
  }
}
