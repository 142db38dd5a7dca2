package org.xccl.contract;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.xccl.contract.Layout.CPU;
import static org.xccl.contract.Layout.LOOPBACK;

import java.io.BufferedReader;
import java.io.File;
import java.io.IOException;
import java.io.InputStreamReader;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Base64;
import java.util.List;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.xccl.Communicator;
import org.xccl.ElementType;
import org.xccl.ReduceOp;
import org.xccl.UniqueId;
import org.xccl.XcclBuffer;

/**
 * What a {@link ChildJvm} runs: it answers each line of its input with one line, until that ends.
 */
final class ChildProgram {
  private @Nullable Communicator comm;

  private ChildProgram() {}

  public static void main(String[] args) throws IOException {
    ChildProgram program = new ChildProgram();
    BufferedReader input = new BufferedReader(new InputStreamReader(System.in, UTF_8));
    for (String line = input.readLine(); line != null; line = input.readLine()) {
      try {
        System.out.println(program.execute(line.split(" ", -1)));
      } catch (RuntimeException | Error e) {
        System.out.println(e);
      }
    }
  }

  private String execute(String[] arguments) {
    return switch (arguments[0]) {
      case "id" -> Base64.getEncoder().encodeToString(CPU.uniqueId(LOOPBACK).toBytes());
      case "join" -> {
        comm =
            CPU.initRank(
                Integer.parseInt(arguments[1]),
                UniqueId.fromBytes(Base64.getDecoder().decode(arguments[2])),
                Integer.parseInt(arguments[3]),
                LOOPBACK.withLabel("child").withSharedMemory(Boolean.parseBoolean(arguments[4])));
        yield comm.transport();
      }
      case "lease" -> {
        comm =
            CPU.initReusable(
                    Integer.parseInt(arguments[1]),
                    UniqueId.fromBytes(Base64.getDecoder().decode(arguments[2])),
                    Integer.parseInt(arguments[3]),
                    LOOPBACK.withLabel("child"))
                .lend(LOOPBACK);
        yield comm.transport();
      }
      case "sum" -> {
        for (long left = Long.parseLong(arguments[1]); left > 0; left--) {
          Sums.verify(comm);
        }
        yield "right";
      }
      case "close" -> {
        comm.close();
        yield "closed";
      }
      case "pair" -> sumOnTwoThreads(Integer.parseInt(arguments[1]));
      case "ranks" -> sumOnThreads(Integer.parseInt(arguments[1]), Integer.parseInt(arguments[2]));
      case "bits" -> digestReductions(arguments[1]);
      case "pages" -> countSharedPages();
      default -> throw new IllegalArgumentException(arguments[0]);
    };
  }

  private static String sumOnTwoThreads(int bytes) {
    try (ThreadRanks ranks = Layout.sharedMemory(2).join()) {
      ranks.run(rank -> Sums.verify(rank, rank.allocate(ElementType.INT32, bytes / Integer.BYTES)));
      return "right over " + ranks.communicator(0).transport();
    }
  }

  /** Each rank sums an array and then allocated buffers, all of which stay open. */
  private static String sumOnThreads(int size, int buffers) {
    try (ThreadRanks ranks = Layout.sharedMemory(size).join()) {
      ranks.run(rank -> {
        Sums.verify(rank, XcclBuffer.of(new int[100]));
        for (int i = 0; i < buffers; i++) {
          Sums.verify(rank, rank.allocate(ElementType.INT32, 8192));
        }
      });
      return "right over " + ranks.communicator(0).transport();
    }
  }

  /** A digest of float reductions of several sizes on these hosts, and then the transport. */
  private static String digestReductions(String hosts) {
    int[] digests = new int[hosts.length()];
    try (ThreadRanks ranks = Layout.hosts(hosts).join()) {
      ranks.run(rank -> {
        for (int share : new int[] {10, 500, 2000, 20_000}) {
          float[] result = new float[share * rank.size()];
          XcclBuffer in = rank.allocate(ElementType.FLOAT32, result.length);
          XcclBuffer out = rank.allocate(ElementType.FLOAT32, result.length);
          in.copyFrom(XcclBuffer.of(ReductionOrderTest.input(rank.rank(), result.length)));
          for (Runnable call :
              List.<Runnable>of(
                  () -> rank.allReduce(in, out, ReduceOp.SUM),
                  () -> rank.reduce(in, out, ReduceOp.SUM, 1),
                  () -> rank.reduceScatter(in, out.slice(0, share), ReduceOp.SUM))) {
            call.run();
            XcclBuffer.of(result).copyFrom(out);
            digests[rank.rank()] = 31 * digests[rank.rank()] + Arrays.hashCode(result);
          }
        }
      });
      return Arrays.hashCode(digests) + " over " + ranks.communicator(0).transport();
    }
  }

  static long freeSharedBytes() {
    return new File("/dev/shm").getUsableSpace();
  }

  /** The bytes in use in /dev/shm: at first, joined, with buffers, without them, and closed. */
  private static String countSharedPages() {
    List<Long> used = new ArrayList<>(List.of(sharedBytes()));
    XcclBuffer[] buffers = new XcclBuffer[2];
    ByteBuffer[] views = new ByteBuffer[2];
    try (ThreadRanks ranks = Layout.sharedMemory(2).join()) {
      used.add(sharedBytes());
      ranks.run(rank -> {
        buffers[rank.rank()] = rank.allocate(ElementType.INT32, Sums.COUNT);
        // A view keeps the mapping, as does the peer that has read the buffer.
        views[rank.rank()] = buffers[rank.rank()].asByteBuffer();
        Sums.verify(rank, buffers[rank.rank()]);
      });
      used.add(sharedBytes());
      Arrays.stream(buffers).forEach(XcclBuffer::close);
      used.add(sharedBytes());
      ranks.run(rank -> Sums.verify(rank, rank.allocate(ElementType.INT32, Sums.COUNT)));
    } finally {
      java.lang.ref.Reference.reachabilityFence(views);
    }
    used.add(sharedBytes());
    return used.stream().map(String::valueOf).collect(Collectors.joining(" "));
  }

  private static long sharedBytes() {
    File folder = new File("/dev/shm");
    return folder.getTotalSpace() - folder.getFreeSpace();
  }
}
