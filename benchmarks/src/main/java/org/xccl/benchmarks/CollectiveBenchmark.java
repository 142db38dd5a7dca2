package org.xccl.benchmarks;

import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.io.OutputStream;
import java.net.InetAddress;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import org.xccl.Backend;
import org.xccl.Communicator;
import org.xccl.CommunicatorOptions;
import org.xccl.ElementType;
import org.xccl.UniqueId;
import org.xccl.XcclBuffer;

/**
 * Times the CPU backend's collectives with one JVM for each rank, and prints JSON lines.
 *
 * <p>Arguments: the rank count, {@code shm} or {@code tcp}, and optionally a pattern for the names
 * of the collectives to time.
 */
public final class CollectiveBenchmark {
  private static final int[] SIZES = {64, 4 << 10, 64 << 10, 1 << 20, 16 << 20, 128 << 20};
  private static final Backend CPU = Backend.named("cpu");
  private static final ObjectMapper JSON = new ObjectMapper();

  record Result(String peer, int ranks, String collective, long bytes, double us) {}

  private CollectiveBenchmark() {}

  public static void main(String[] args) throws IOException, InterruptedException {
    int ranks = Integer.parseInt(args[0]);
    String only = args.length > 2 ? args[2] : ".*";
    CommunicatorOptions options =
        CommunicatorOptions.defaults()
            .withAddress(InetAddress.getLoopbackAddress())
            .withSharedMemory(args[1].equals("shm"));
    int rank = Integer.getInteger("rank", 0);
    UniqueId id = rank == 0 ? CPU.uniqueId(options) : UniqueId.fromBytes(System.in.readAllBytes());
    List<Process> others = new ArrayList<>();
    for (int other = 1; rank == 0 && other < ranks; other++) {
      others.add(startRank(other, id, args));
    }
    try (Communicator comm = CPU.initRank(ranks, id, rank, options)) {
      for (Collective collective : Collective.values()) {
        if (nameOf(collective).matches(only)) {
          for (int bytes : SIZES) {
            measure(comm, collective, bytes, false);
            measure(comm, collective, bytes, true);
          }
        }
      }
    }
    for (Process other : others) {
      other.waitFor();
    }
  }

  private static Process startRank(int rank, UniqueId id, String[] args) throws IOException {
    List<String> command =
        new ArrayList<>(
            List.of(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-Drank=" + rank,
                "-cp",
                System.getProperty("java.class.path"),
                CollectiveBenchmark.class.getName()));
    command.addAll(List.of(args));
    Process process =
        new ProcessBuilder(command).redirectError(ProcessBuilder.Redirect.INHERIT).start();
    try (OutputStream input = process.getOutputStream()) {
      input.write(id.toBytes());
    }
    return process;
  }

  private static void measure(
      Communicator comm, Collective collective, int bytes, boolean allocated) throws IOException {
    int count = bytes / Float.BYTES;
    float[] values = new float[count];
    try (XcclBuffer in =
            allocated
                ? comm.allocate(ElementType.FLOAT32, count)
                : XcclBuffer.of(new float[count]);
        XcclBuffer out =
            allocated
                ? comm.allocate(ElementType.FLOAT32, count)
                : XcclBuffer.of(new float[count])) {
      Runnable call = collective.on(comm, in, out);
      refill(comm, values, in, out);
      double micros = Timing.microsPerCall(comm, bytes, call, () -> {});
      refill(comm, values, in, out);
      call.run();
      XcclBuffer.of(values).copyFrom(out);
      for (int i = 0; i < count; i++) {
        if (values[i] != collective.expected(comm.rank(), comm.size(), count, i)) {
          throw new AssertionError(collective + " of " + bytes + " bytes is wrong at element " + i);
        }
      }
      if (comm.rank() == 0) {
        String peer = allocated ? "xccl-buffers" : "xccl-arrays";
        System.out.println(
            JSON.writeValueAsString(
                new Result(
                    peer,
                    comm.size(),
                    nameOf(collective),
                    bytes,
                    Math.round(micros * 100) / 100.0)));
      }
    }
  }

  private static void refill(Communicator comm, float[] values, XcclBuffer in, XcclBuffer out) {
    for (int i = 0; i < values.length; i++) {
      values[i] = Collective.input(comm.rank(), i);
    }
    in.copyFrom(XcclBuffer.of(values));
    out.copyFrom(in);
  }

  private static String nameOf(Collective collective) {
    return collective.name().toLowerCase(Locale.ROOT);
  }
}
