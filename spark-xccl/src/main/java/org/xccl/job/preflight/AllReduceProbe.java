package org.xccl.job.preflight;

import java.io.Serializable;
import java.util.Arrays;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.apache.commons.lang3.SerializationUtils;
import org.apache.spark.SparkContext;
import org.xccl.Communicator;
import org.xccl.ElementType;
import org.xccl.ReduceOp;
import org.xccl.XcclBuffer;
import org.xccl.XcclException;
import org.xccl.job.PreflightReport;
import org.xccl.job.config.JobConfig;
import org.xccl.job.launch.JobRunner;
import org.xccl.job.rank.TaskInfo;
import org.xccl.job.shim.SparkSerialization;

/** The short all-reduce of the preflight check. */
public final class AllReduceProbe {
  private static final int COUNT = 4 << 20;
  private static final int CALLS = 9;

  private record Times(
      String backend, String transport, String rank, long allReduceNanos, long swapNanos)
      implements Serializable {}

  private AllReduceProbe() {}

  public static PreflightReport.Trial of(SparkContext context, JobConfig config) {
    List<Times> ranks =
        JobRunner.withoutInput("preflight", context, config)
            .runOwn(rank -> SerializationUtils.serialize(time(rank.comm())))
            .stream()
            .map(bytes -> SparkSerialization.<Times>readJava(bytes))
            .toList();
    Times slowest = Collections.max(ranks, Comparator.comparingLong(Times::swapNanos));
    long nanos = ranks.stream().mapToLong(Times::allReduceNanos).max().orElseThrow();
    long bytes = (long) COUNT * Float.BYTES;
    return new PreflightReport.Trial(
        slowest.backend,
        ranks.size(),
        slowest.transport,
        bytes,
        (double) bytes / nanos,
        slowest.rank);
  }

  private static Times time(Communicator comm) {
    float[] values = new float[COUNT];
    Arrays.fill(values, 1);
    XcclBuffer in = comm.allocate(ElementType.FLOAT32, COUNT);
    XcclBuffer out = comm.allocate(ElementType.FLOAT32, COUNT);
    in.copyFrom(XcclBuffer.of(values));
    long swap =
        median(
            comm,
            () ->
                comm.group(() -> {
                  comm.send(in, (comm.rank() + 1) % comm.size());
                  comm.recv(out, (comm.rank() + comm.size() - 1) % comm.size());
                }));
    long allReduce = median(comm, () -> comm.allReduce(in, out, ReduceOp.SUM));
    XcclBuffer.of(values).copyFrom(out);
    if (IntStream.range(0, COUNT).anyMatch(i -> values[i] != comm.size())) {
      throw new XcclException(
          "The all-reduce gave a wrong result. Do not use the backend "
              + comm.backend()
              + " on this cluster.");
    }
    return new Times(
        comm.backend().name(),
        comm.transport(),
        "rank " + comm.rank() + " (" + TaskInfo.own() + ")",
        allReduce,
        swap);
  }

  private static long median(Communicator comm, Runnable call) {
    return LongStream.range(0, CALLS)
        .map(unused -> {
          comm.barrier();
          long start = System.nanoTime();
          call.run();
          return System.nanoTime() - start;
        })
        .sorted()
        .toArray()[CALLS / 2];
  }
}
