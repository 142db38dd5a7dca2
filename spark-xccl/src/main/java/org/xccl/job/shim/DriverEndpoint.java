package org.xccl.job.shim;

import java.time.Duration;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Predicate;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.apache.spark.SparkContext;
import org.apache.spark.SparkEnv;
import org.apache.spark.TaskContext;
import org.apache.spark.rpc.RpcCallContext;
import org.apache.spark.rpc.RpcEndpointNotFoundException;
import org.apache.spark.rpc.RpcEndpointRef;
import org.apache.spark.rpc.RpcEnv;
import org.apache.spark.rpc.RpcTimeout;
import org.apache.spark.rpc.ThreadSafeRpcEndpoint;
import org.apache.spark.util.RpcUtils;
import scala.PartialFunction;
import scala.concurrent.Await;
import scala.concurrent.Future;
import scala.concurrent.duration.FiniteDuration;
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
   * sender waits for one. That is a {@code Boolean} or a {@code byte[]}, and may be completed
   * later.
   */
  public DriverEndpoint(SparkContext context, Function<byte[], CompletableFuture<?>> handler) {
    rpc = context.env().rpcEnv();
    self = rpc.setupEndpoint(name, new Endpoint(rpc, handler));
  }

  /** For a handler that answers yes or no at once. */
  public static DriverEndpoint answering(SparkContext context, Predicate<byte[]> handler) {
    return new DriverEndpoint(
        context, message -> CompletableFuture.completedFuture(handler.test(message)));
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
    /** Spark's own limit for an answer, {@code spark.rpc.askTimeout}, is too short to wait by. */
    private static final RpcTimeout NO_TIMEOUT =
        new RpcTimeout(new FiniteDuration(3650, TimeUnit.DAYS), "none");

    private static final FiniteDuration KILL_CHECK = new FiniteDuration(10, TimeUnit.MILLISECONDS);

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

    /**
     * Waits for an answer in bytes. It is empty if time runs out, and throws if the task is killed.
     */
    public Optional<byte[]> await(byte[] message, Duration limit) throws Exception {
      Future<byte[]> answer = driver.ask(message, NO_TIMEOUT, ScalaBridge.<byte[]>anyTag());
      for (long start = System.nanoTime();
          System.nanoTime() - start < TimeUnit.NANOSECONDS.convert(limit); ) {
        try {
          return Optional.of(Await.result(answer, KILL_CHECK));
        } catch (TimeoutException notYet) {
          TaskContext task = TaskContext.get();
          if (Tasks.cancellation(task).getAsBoolean()) {
            task.killTaskIfInterrupted();
          }
        }
      }
      return Optional.empty();
    }

    /** Whether a call failed because the driver has closed the endpoint. */
    public static boolean isClosed(Throwable failure) {
      return ExceptionUtils.indexOfType(failure, RpcEndpointNotFoundException.class) >= 0;
    }
  }

  private record Endpoint(RpcEnv rpcEnv, Function<byte[], CompletableFuture<?>> handler)
      implements ThreadSafeRpcEndpoint {
    @Override
    public PartialFunction<Object, BoxedUnit> receive() {
      return new Handler(message -> {
        var unused = handler.apply(message);
      });
    }

    @Override
    public PartialFunction<Object, BoxedUnit> receiveAndReply(RpcCallContext call) {
      return new Handler(message -> {
        var unused = handler.apply(message).thenAccept(call::reply);
      });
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
