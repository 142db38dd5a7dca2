package org.xccl.it;

import static org.assertj.core.api.Assertions.catchThrowable;

import java.io.IOException;
import java.net.Socket;
import java.nio.IntBuffer;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.xccl.Communicator;
import org.xccl.ElementType;
import org.xccl.ReduceOp;
import org.xccl.XcclBuffer;
import org.xccl.it.ml.ComparedFit;
import org.xccl.job.SparkXccl;
import org.xccl.job.XcclContext;
import org.xccl.job.XcclJob;

/** The application that {@link MultiHostTest} runs inside its network. It prints what it sees. */
final class MultiHostDriver {
  private MultiHostDriver() {}

  public static void main(String[] args) throws Exception {
    String master = "spark://" + args[0] + ":7077";
    start(
        List.of(),
        args[0],
        Programs.java(
            "org.apache.spark.deploy.master.Master", "--host", args[0], "--port", "7077"));
    Ranks.await(() -> isListening(args[0]));
    for (int host = 1; host <= 2; host++) {
      String address = args[1].replace("%d", Integer.toString(host));
      start(
          List.of(
              "ip",
              "netns",
              "exec",
              "host" + host,
              "unshare",
              "--pid",
              "--fork",
              "--mount",
              "--mount-proc",
              "sh",
              "-c",
              "mount -t tmpfs -o size=64m none /dev/shm && exec \"$@\"",
              "sh"),
          address,
          Programs.java(
              "org.apache.spark.deploy.worker.Worker",
              "--host",
              address,
              "--cores",
              "2",
              "--memory",
              "1g",
              "--work-dir",
              args[2] + "/" + host,
              master));
    }
    try (TestCluster cluster =
        TestCluster.at(master)
            .with("spark.driver.host", args[0])
            .with("spark.driver.bindAddress", args[0])) {
      XcclJob<Integer> job = SparkXccl.over(cluster.numbers(100, 8)).ranks(4);
      System.out.println("total: " + job.run(Ranks::total));
      System.out.println("transport: " + job.runForRoot((comm, rows) -> comm.transport()));
      System.out.println(
          "local ranks: " + job.run((comm, rows) -> comm.localRank()).stream().sorted().toList());
      System.out.println(
          "large sum is right: " + !job.run(MultiHostDriver::sumsLargeBuffers).contains(false));
      System.out.println(
          "processes in sight: " + Set.copyOf(job.run((comm, rows) -> processesInSight())));
      if (Boolean.parseBoolean(args[3])) {
        ComparedFit.check(cluster.session());
        System.out.println("fit: as MLlib's");
      }
      Throwable cut =
          catchThrowable(() ->
              job.timeout(Duration.ofSeconds(3))
                  .onProgress(progress -> isolateWorkers("on"))
                  .run((comm, rows) -> {
                    XcclContext.get().report(0, Map.of());
                    return Ranks.reduceForEver(comm);
                  }));
      System.out.println("cut: " + cut.getMessage());
      isolateWorkers("off");
      System.out.println("after mending: " + job.run(Ranks::total));
    }
  }

  /** The process id of this executor's worker, and how many JVMs its /proc shows. */
  private static String processesInSight() {
    ProcessHandle self = ProcessHandle.current();
    long jvms =
        ProcessHandle.allProcesses()
            .filter(process -> process.info().command().equals(self.info().command()))
            .count();
    return jvms + " JVMs under process " + self.parent().orElseThrow().pid();
  }

  /** Two ranks' buffers are more than their host's /dev/shm holds. */
  private static boolean sumsLargeBuffers(Communicator comm, Iterable<Integer> unused) {
    XcclBuffer buffer = comm.allocate(ElementType.INT32, 10_000_001);
    IntBuffer values = buffer.asByteBuffer().asIntBuffer();
    IntStream.range(0, values.limit()).forEach(i -> values.put(i, i + comm.rank()));
    comm.allReduce(buffer, buffer, ReduceOp.SUM);
    return IntStream.range(0, values.limit()).allMatch(i -> values.get(i) == 4 * i + 6);
  }

  /** Isolated ports still reach the driver, and silently lose what they send each other. */
  private static void isolateWorkers(String state) {
    List.of("port1", "port2")
        .forEach(
            port -> Programs.run(List.of("bridge", "link", "set", "dev", port, "isolated", state)));
  }

  private static void start(List<String> wrapper, String address, List<String> command)
      throws IOException {
    ProcessBuilder builder =
        new ProcessBuilder(Stream.concat(wrapper.stream(), command.stream()).toList()).inheritIO();
    builder.environment().put("SPARK_LOCAL_IP", address.replaceAll("[\\[\\]]", ""));
    builder.start();
  }

  private static boolean isListening(String address) {
    try (Socket socket = new Socket(address, 7077)) {
      return socket.isConnected();
    } catch (IOException notYet) {
      return false;
    }
  }
}
