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
        System.out.println(program.obey(line.split(" ", -1)));
      } catch (RuntimeException | Error e) {
        System.out.println(e);
      }
    }
  }

  private String obey(String[] words) {
    return switch (words[0]) {
      case "id" -> Base64.getEncoder().encodeToString(CPU.uniqueId(LOOPBACK).toBytes());
      case "join" -> {
        comm =
            CPU.initRank(
                Integer.parseInt(words[1]),
                UniqueId.fromBytes(Base64.getDecoder().decode(words[2])),
                Integer.parseInt(words[3]),
                LOOPBACK.withLabel("child").withSharedMemory(Boolean.parseBoolean(words[4])));
        yield comm.transport();
      }
      case "sum" -> {
        for (long left = Long.parseLong(words[1]); left > 0; left--) {
          Sums.verify(comm);
        }
        yield "right";
      }
      case "close" -> {
        comm.close();
        yield "closed";
      }
      case "pair" -> sumOnTwoThreads(Integer.parseInt(words[1]));
      case "pages" -> countSharedPages();
      default -> throw new IllegalArgumentException(words[0]);
    };
  }

  private static String sumOnTwoThreads(int bytes) {
    try (ThreadRanks ranks = Layout.sharedMemory(2).join()) {
      ranks.run(rank -> Sums.verify(rank, rank.allocate(ElementType.INT32, bytes / Integer.BYTES)));
      return "right over " + ranks.communicator(0).transport();
    }
  }

  /** The bytes in use in /dev/shm: at first, joined, with buffers, without them, and closed. */
  private static String countSharedPages() {
    List<Long> used = new ArrayList<>(List.of(sharedBytes()));
    XcclBuffer[] buffers = new XcclBuffer[2];
    ByteBuffer[] views = new ByteBuffer[2];
    try (ThreadRanks ranks = Layout.sharedMemory(2).join()) {
      used.add(sharedBytes());
      ranks.run(
          rank -> {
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
