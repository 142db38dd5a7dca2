package org.xccl.job.shim;

import java.util.UUID;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.apache.spark.SparkContext;
import org.apache.spark.SparkEnv;
import org.apache.spark.rpc.RpcCallContext;
import org.apache.spark.rpc.RpcEndpointRef;
import org.apache.spark.rpc.RpcEnv;
import org.apache.spark.rpc.ThreadSafeRpcEndpoint;
import org.apache.spark.util.RpcUtils;
import scala.PartialFunction;
import scala.runtime.AbstractPartialFunction;
import scala.runtime.BoxedUnit;

/**
 * Carries bytes from tasks to the driver over Spark's own RPC, with its authentication and
 * encryption. Accumulators, the public way, arrive only with a heartbeat every ten seconds.
 */
public final class DriverEndpoint implements AutoCloseable {
  private final String name = "xccl-" + UUID.randomUUID();
  private final RpcEnv rpc;
  private final RpcEndpointRef self;

  /**
   * The handler gets one task's messages in order, must not block, and returns the answer if the
   * sender waits for one.
   */
  public DriverEndpoint(SparkContext context, Predicate<byte[]> handler) {
    rpc = context.env().rpcEnv();
    self = rpc.setupEndpoint(name, new Endpoint(rpc, handler));
  }

  public String name() {
    return name;
  }

  @Override
  public void close() {
    rpc.stop(self);
  }

  /** Sends to the endpoint of this name, from a task. */
  public static final class Sender {
    private final RpcEndpointRef driver;

    public Sender(String name) {
      driver = RpcUtils.makeDriverRef(name, SparkEnv.get().conf(), SparkEnv.get().rpcEnv());
    }

    public void send(byte[] message) {
      driver.send(message);
    }

    /** Returns once the driver has this message and all earlier ones. */
    public boolean ask(byte[] message) {
      return driver.askSync(message, ScalaBridge.<Boolean>anyTag());
    }
  }

  private record Endpoint(RpcEnv rpcEnv, Predicate<byte[]> handler)
      implements ThreadSafeRpcEndpoint {
    @Override
    public PartialFunction<Object, BoxedUnit> receive() {
      return new Handler(message -> {
        boolean unused = handler.test(message);
      });
    }

    @Override
    public PartialFunction<Object, BoxedUnit> receiveAndReply(RpcCallContext call) {
      return new Handler(message -> call.reply(handler.test(message)));
    }
  }

  private static final class Handler extends AbstractPartialFunction<Object, BoxedUnit> {
    private final Consumer<byte[]> action;

    Handler(Consumer<byte[]> action) {
      this.action = action;
    }

    @Override
    public boolean isDefinedAt(Object message) {
      return message instanceof byte[];
    }

    @Override
    public BoxedUnit apply(Object message) {
      action.accept((byte[]) message);
      return BoxedUnit.UNIT;
    }
  }
}
