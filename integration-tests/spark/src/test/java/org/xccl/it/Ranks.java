package org.xccl.it;

import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import org.apache.spark.api.java.JavaRDD;
import org.xccl.Communicator;
import org.xccl.ReduceOp;
import org.xccl.XcclBuffer;

/** Steps that tests' rank functions share. */
final class Ranks {
  record Kept(Communicator comm, XcclBuffer buffer) {}

  /** What a rank held on to in its executor, against the rules. */
  static final List<Kept> KEPT = new CopyOnWriteArrayList<>();

  private Ranks() {}

  /** The sum of all ranks' rows. */
  static long total(Communicator comm, Iterable<? extends Number> rows) {
    long[] sum = {0};
    rows.forEach(row -> sum[0] += row.longValue());
    comm.allReduce(sum, ReduceOp.SUM);
    return sum[0];
  }

  static <T> List<T> list(Iterable<T> rows) {
    List<T> list = new ArrayList<>();
    rows.forEach(list::add);
    return list;
  }

  /** All-reduces until something ends the communicator. */
  static int reduceForEver(Communicator comm) {
    float[] values = new float[100_000];
    while (true) {
      comm.allReduce(values, ReduceOp.MAX);
    }
  }

  /** Sends a signal, such as KILL or STOP, to a process that the test started. */
  static void signal(String name, long pid) {
    try {
      new ProcessBuilder("sh", "-c", "kill -" + name + " " + pid).start().waitFor();
    } catch (IOException | InterruptedException e) {
      throw new AssertionError(e);
    }
  }

  /** A communicator has a network thread in each rank, for as long as it lives. */
  static List<Long> networkThreads() {
    return Thread.getAllStackTraces().keySet().stream()
        .filter(thread -> thread.getName().startsWith("xccl-rank-"))
        .map(Thread::getId)
        .toList();
  }

  /** Waits until no executor that runs a partition of this RDD holds a communicator. */
  static void awaitNoneKept(JavaRDD<?> everywhere) {
    await(() -> everywhere.flatMap(unused -> networkThreads().iterator()).count() == 0);
  }

  static long pid() {
    return ProcessHandle.current().pid();
  }

  /** Makes a file, and returns whether it is new. */
  static boolean mark(String path) {
    try {
      return new File(path).createNewFile();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** The test's own time limit ends a wait that never does. */
  static void await(BooleanSupplier condition) {
    while (!condition.getAsBoolean()) {
      pause(10);
    }
  }

  static void pause(long millis) {
    try {
      Thread.sleep(millis);
    } catch (InterruptedException e) {
      throw new AssertionError(e);
    }
  }

  static <T> CompletableFuture<T> inBackground(Supplier<T> work) {
    return CompletableFuture.supplyAsync(work, task -> new Thread(task).start());
  }
}
