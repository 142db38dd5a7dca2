package org.xccl.contract;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.SplittableRandom;
import org.junit.jupiter.api.Test;
import org.xccl.Communicator;
import org.xccl.ElementType;
import org.xccl.ReduceOp;
import org.xccl.XcclBuffer;

/** Allocated buffers share a few files, and must not disturb each other there. */
class ManyBuffersTest {
  private static final int COUNT = 8192;

  @Test
  void thereMayBeMoreBuffersThanDescriptors() throws IOException {
    try (ChildJvm child = ChildJvm.withDescriptorLimit(256)) {
      assertThat(child.ask("ranks 2 600")).isEqualTo("right over shared memory");
    }
  }

  @Test
  void descriptorsAndMappingsDoNotGrowWithTheBuffers() {
    ProcessResources own = ProcessResources.ofThisProcess();
    try (ThreadRanks ranks = Layout.sharedMemory(2).join()) {
      int descriptors = own.descriptors().size();
      int files = own.sharedFiles().size();
      ranks.run(comm -> {
        for (int i = 0; i < 300; i++) {
          Sums.verify(comm, comm.allocate(ElementType.INT32, COUNT));
        }
      });
      assertThat(own.descriptors().size() - descriptors).isLessThan(10);
      assertThat(own.sharedFiles().size() - files).isBetween(1, 10);
    }
  }

  @Test
  void buffersStartAsZerosAndKeepTheirContentsWhileOthersComeAndGo() {
    record Filled(XcclBuffer buffer, int value) {}
    Layout.sharedMemory(2)
        .run(comm -> {
          SplittableRandom random = new SplittableRandom(DynamicChecks.SEED);
          List<Filled> open = new ArrayList<>();
          for (int value = 1; value < 300; value++) {
            int count = random.nextInt(COUNT, random.nextInt(20) == 0 ? 5_000_000 : 100_000);
            XcclBuffer buffer = comm.allocate(ElementType.INT32, count);
            assertHolds(buffer, 0);
            buffer.copyFrom(XcclBuffer.of(filled(count, value)));
            comm.allReduce(buffer, buffer, ReduceOp.SUM);
            open.add(new Filled(buffer, 2 * value));
            while (!open.isEmpty() && random.nextInt(5) < 2) {
              Filled closing = open.remove(random.nextInt(open.size()));
              assertHolds(closing.buffer, closing.value);
              closing.buffer.close();
            }
          }
          open.forEach(each -> assertHolds(each.buffer, each.value));
        });
  }

  @Test
  void aViewOfAClosedBufferReachesNoOtherBuffer() {
    Layout.sharedMemory(2)
        .run(comm -> {
          XcclBuffer kept = comm.allocate(ElementType.INT32, COUNT);
          ByteBuffer view = viewOfClosedBuffer(comm);
          XcclBuffer later = comm.allocate(ElementType.INT32, COUNT);
          view.putInt(0, 1);
          assertHolds(kept, 0);
          assertHolds(later, 0);
        });
  }

  private static ByteBuffer viewOfClosedBuffer(Communicator comm) {
    try (XcclBuffer buffer = comm.allocate(ElementType.INT32, COUNT)) {
      return buffer.asByteBuffer();
    }
  }

  private static int[] filled(int count, int value) {
    int[] values = new int[count];
    Arrays.fill(values, value);
    return values;
  }

  private static void assertHolds(XcclBuffer buffer, int value) {
    int[] actual = new int[(int) buffer.count()];
    XcclBuffer.of(actual).copyFrom(buffer);
    assertThat(Arrays.mismatch(actual, filled(actual.length, value))).isEqualTo(-1);
  }
}
