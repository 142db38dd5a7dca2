package org.xccl.job;

import java.io.Serializable;
import java.util.List;
import java.util.Map;
import org.apache.spark.BarrierTaskContext;
import org.apache.spark.api.java.function.Function0;
import org.jspecify.annotations.Nullable;
import org.xccl.Communicator;
import org.xccl.XcclException;
import scala.Tuple2;
import scala.reflect.ClassTag;

/** What one task of the barrier stage does, from the rendezvous to its rank and result. */
record RankTask<T>(
    Joining joining,
    Input<T> input,
    @Nullable Checkpoints checkpoints,
    Rank.Body<T> body,
    int attempt,
    String mailbox,
    long resultLimit)
    implements Function0<Tuple2<Integer, byte[]>> {

  /**
   * The stored input.
   *
   * @param spareRdd an unused id under which ranks may keep copies of remote blocks
   * @param even whether even shares matter more than reading every block where it lies
   */
  record Input<T>(
      List<StoredInput.Block> blocks, Map<Integer, ClassTag<T>> tags, int spareRdd, boolean even)
      implements Serializable {}

  @Override
  public Tuple2<Integer, byte[]> call() throws Exception {
    BarrierTaskContext task = BarrierTaskContext.get();
    DriverLine driver = new DriverLine(mailbox, resultLimit);
    Joining.Seat own = Joining.ownSeat();
    String name = "task " + task.partitionId() + " (" + own.label() + ")";
    Communicator comm = null;
    try (Share<T> share = new Share<>(task)) {
      List<Joining.Seat> seats = joining.meet(task, driver);
      Deal deal = deal(seats.stream().map(Joining.Seat::executor).toList());
      int rank = deal.tasks().indexOf(task.partitionId());
      name = "rank " + rank + " (" + own.label() + ")";
      driver.tell(new Event.Seated(task.partitionId(), rank, own.executor(), name));
      comm = joining.join(task, seats, rank);
      if (rank == 0) {
        driver.tell(new Event.Joined(comm.transport()));
      }
      share.take(deal.shares().get(rank), input.tags, input.spareRdd);
      comm.barrier(); // no function starts until every rank has its rows
      byte[] result =
          XcclContext.during(
              new XcclContext(comm, attempt, driver, checkpoints, deal),
              new Rank<>(comm, share, driver),
              body);
      comm.close();
      driver.reserve(result.length);
      driver.flush();
      return new Tuple2<>(rank, result);
    } catch (Exception | Error e) {
      if (!task.isInterrupted()) {
        driver.fail(Event.Failed.of(name, e));
      }
      if (comm != null) {
        abandon(comm, e);
      }
      task.killTaskIfInterrupted();
      throw e;
    }
  }

  private Deal deal(List<String> executors) {
    List<List<Integer>> earlier = checkpoints == null ? List.of() : checkpoints.requiredDeal();
    List<Piece> pieces =
        input.even
            ? Piece.forEvenShares(input.blocks, executors.size())
            : Piece.whole(input.blocks);
    return earlier.isEmpty()
        ? Deal.of(pieces, executors, input.even)
        : Deal.repeating(earlier, pieces, executors);
  }

  private static void abandon(Communicator comm, Throwable cause) {
    comm.abort(cause);
    try {
      comm.close();
    } catch (XcclException expected) {
      // It reports the abort, for calls that were still on streams.
    }
  }
}
