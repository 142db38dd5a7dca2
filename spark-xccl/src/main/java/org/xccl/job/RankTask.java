package org.xccl.job;

import java.io.Serializable;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.IntStream;
import org.apache.spark.BarrierTaskContext;
import org.apache.spark.api.java.function.Function0;
import org.jspecify.annotations.Nullable;
import org.xccl.Communicator;
import scala.Tuple2;
import scala.reflect.ClassTag;

/** What one task of the barrier stage does, from the rendezvous to its rank and result. */
record RankTask<T>(
    Joining joining,
    Input<T> input,
    @Nullable Checkpoints checkpoints,
    Rank.Body<T> body,
    int attempt,
    Meters meters,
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
    Rendezvous rendezvous = new Rendezvous(joining, task);
    Meters.Reader meter = meters.newReader(driver);
    Seat own = Seat.own();
    String name = "task " + task.partitionId() + " (" + own + ")";
    try (Share<T> share = new Share<>(task)) {
      List<Seat> seats = rendezvous.meet(driver);
      Deal natural = deal(seats.stream().map(Seat::executor).toList());
      Optional<Deal> kept =
          Seat.keptOrder(seats).flatMap(order -> inKeptOrder(natural, order, seats));
      Deal deal = kept.orElse(natural);
      int rank = deal.tasks().indexOf(task.partitionId());
      name = "rank " + rank + " (" + own + ")";
      driver.tell(new Event.Seated(task.partitionId(), rank, own.executor(), name));
      meter.seat(rank);
      if (kept.isEmpty()) {
        rendezvous.join(rank);
      }
      // No function starts until every rank has its rows, so a failure up to there is free to
      // retry.
      share.take(deal.shares().get(rank), input.tags, input.spareRdd);
      Communicator comm = rendezvous.lend(meter);
      if (rank == 0) {
        driver.tell(new Event.Joined(comm.transport(), kept.isPresent()));
      }
      byte[] result =
          XcclContext.during(
              new XcclContext(comm, attempt, driver, checkpoints, deal),
              new Rank<>(comm, share, driver),
              body);
      driver.reserve(result.length);
      rendezvous.finish();
      meter.flush();
      driver.flush();
      return new Tuple2<>(rank, result);
    } catch (Exception | Error e) {
      if (!task.isInterrupted()) {
        meter.flush();
        driver.fail(Event.Failed.of(name, e));
      }
      rendezvous.abandon(e);
      task.killTaskIfInterrupted();
      throw e;
    }
  }

  private Deal deal(List<String> executors) {
    List<Piece> pieces =
        input.even
            ? Piece.forEvenShares(input.blocks, executors.size())
            : Piece.whole(input.blocks);
    return earlierDeal().isEmpty()
        ? Deal.of(pieces, executors, input.even)
        : Deal.repeating(earlierDeal(), pieces, executors);
  }

  private List<List<Integer>> earlierDeal() {
    return checkpoints == null ? List.of() : checkpoints.requiredDeal();
  }

  /**
   * Fits a deal to the ranks of a kept communicator. Ranks follow the order of the rows, which
   * makes sums repeatable. That is given up to spare a device's slow start, unless checkpoints need
   * it.
   */
  private Optional<Deal> inKeptOrder(Deal deal, List<Integer> order, List<Seat> seats) {
    if (IntStream.range(0, order.size())
        .allMatch(
            rank ->
                seats
                    .get(order.get(rank))
                    .executor()
                    .equals(seats.get(deal.tasks().get(rank)).executor()))) {
      return Optional.of(new Deal(order, deal.shares()));
    }
    return joining.isOnCpu() || !earlierDeal().isEmpty()
        ? Optional.empty()
        : Optional.of(deal.renumbered(order));
  }
}
