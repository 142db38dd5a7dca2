package org.xccl.it;

import java.util.ArrayList;
import java.util.List;
import org.apache.spark.SparkConf;
import org.apache.spark.deploy.master.Master;
import org.apache.spark.deploy.worker.Worker;
import org.apache.spark.rpc.RpcEnv;
import scala.Option;

/** A standalone master and workers in this JVM. Worker N, from 1, is at 127.0.1.N. */
final class LoopbackHosts implements AutoCloseable {
  private final List<RpcEnv> servers = new ArrayList<>();

  LoopbackHosts(int count, int coresEach) {
    SparkConf conf =
        new SparkConf()
            .set("spark.master.rest.enabled", "false")
            .set("spark.deploy.maxExecutorRetries", "-1");
    servers.add(Master.startRpcEnvAndEndpoint("127.0.0.1", 0, 0, conf)._1());
    for (int host = 1; host <= count; host++) {
      servers.add(
          Worker.startRpcEnvAndEndpoint(
              "127.0.1." + host,
              0,
              0,
              coresEach,
              1024,
              new String[] {master()},
              null,
              Option.apply(host),
              conf,
              Option.empty()));
    }
  }

  String master() {
    return "spark://" + servers.get(0).address().hostPort();
  }

  @Override
  public void close() {
    for (int i = servers.size() - 1; i >= 0; i--) {
      servers.get(i).shutdown();
      servers.get(i).awaitTermination();
    }
  }
}
