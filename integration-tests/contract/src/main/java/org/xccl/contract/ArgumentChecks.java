package org.xccl.contract;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.Function;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.xccl.Communicator;
import org.xccl.ElementType;
import org.xccl.ReduceOp;
import org.xccl.XcclBuffer;
import org.xccl.XcclStream;

/** A bad argument is an {@link IllegalArgumentException}, and leaves the communicator usable. */
final class ArgumentChecks {
  private static final ReduceOp SUM = ReduceOp.SUM;

  private ArgumentChecks() {}

  static List<Check> all() {
    return List.of(
        check("null", ArgumentChecks::nulls),
        check("wrong length", ArgumentChecks::lengths),
        check("mixed types", ArgumentChecks::types),
        check("an op that the type lacks", ArgumentChecks::ops),
        check("rank or root out of range", ArgumentChecks::ranks),
        check("overlap", ArgumentChecks::overlaps),
        check("closed buffer or stream", ArgumentChecks::closed),
        check("foreign byte order", comm -> byteOrders()),
        check("read-only recv", ArgumentChecks::readOnly),
        check("misused group", ArgumentChecks::groups));
  }

  private static Check check(String fault, Function<Communicator, List<Runnable>> badCalls) {
    return new Check(
        "bad argument: " + fault,
        false,
        comm -> {
          List<Runnable> calls = badCalls.apply(comm);
          // First on one rank alone: if the bad call sent anything, that rank would be out of step.
          for (int callers : new int[] {1, comm.size()}) {
            for (int i = 0; comm.rank() < callers && i < calls.size(); i++) {
              String which = "bad call " + (i + 1);
              Runnable call = calls.get(i);
              Expect.within(() -> which, () -> Expect.thrown(IllegalArgumentException.class, call));
            }
            Expect.usable(comm);
          }
        });
  }

  @SuppressWarnings("NullAway") // passing null is the point
  private static List<Runnable> nulls(Communicator comm) {
    int size = comm.size();
    return List.of(
        () -> comm.allReduce((double[]) null, SUM),
        () -> comm.allReduce((float[]) null, SUM),
        () -> comm.allReduce((long[]) null, SUM),
        () -> comm.allReduce(new double[1], null),
        () -> comm.allReduce(null, floats(1), SUM),
        () -> comm.allReduce(floats(1), null, SUM),
        () -> comm.allReduce(floats(1), floats(1), null),
        () -> comm.allReduce(floats(1), floats(1), SUM, null),
        () -> comm.allReduce((List<XcclBuffer>) null, SUM),
        () -> comm.allReduce(Arrays.asList(floats(1), null), SUM),
        () -> comm.broadcast(null, 0),
        () -> comm.reduce(null, floats(1), SUM, 0),
        () -> comm.reduce(floats(1), null, SUM, comm.rank()),
        () -> comm.allGather(null),
        () -> comm.allGather(null, floats(size)),
        () -> comm.allGather(floats(1), floats(size), (long[]) null),
        () -> comm.reduceScatter(floats(size), null, SUM),
        () -> comm.allToAll(null, floats(size)),
        () -> comm.allToAll(floats(size), ones(size), floats(size), null),
        () -> comm.send(null, 0),
        () -> comm.recv(null, 0),
        () -> comm.group(null),
        () -> comm.allocate(null, 1),
        () -> comm.abort(null),
        () -> floats(1).copyFrom(null));
  }

  private static List<Runnable> lengths(Communicator comm) {
    int size = comm.size();
    long[] negative = ones(size);
    negative[0] = -1;
    return List.of(
        () -> comm.allReduce(floats(2), floats(3), SUM),
        () -> comm.reduce(floats(2), floats(1), SUM, comm.rank()),
        () -> comm.allGather(floats(1), floats(size + 1)),
        () -> comm.allGather(floats(2), floats(size), ones(size)),
        () -> comm.allGather(floats(1), floats(size + 1), ones(size + 1)),
        () -> comm.allGather(floats(1), floats(size), negative),
        () -> comm.reduceScatter(floats(size + 1), floats(1), SUM),
        () -> comm.allToAll(floats(size), floats(2 * size)),
        () -> comm.allToAll(floats(size + 1), ones(size), floats(size), ones(size)),
        () -> comm.allocate(ElementType.FLOAT64, -1),
        () -> comm.allocate(ElementType.FLOAT64, Long.MAX_VALUE),
        () -> floats(2).slice(1, 2),
        () -> floats(2).slice(1, Long.MAX_VALUE),
        () -> floats(3).as(ElementType.FLOAT64),
        () -> floats(2).copyFrom(floats(3)));
  }

  private static List<Runnable> types(Communicator comm) {
    int size = comm.size();
    XcclBuffer one = XcclBuffer.of(new int[1]);
    XcclBuffer each = XcclBuffer.of(new int[size]);
    return List.of(
        () -> comm.allReduce(floats(1), one, SUM),
        () -> comm.allReduce(List.of(floats(1), one), SUM),
        () -> comm.reduce(floats(1), one, SUM, comm.rank()),
        () -> comm.allGather(floats(1), each),
        () -> comm.allGather(floats(1), each, ones(size)),
        () -> comm.reduceScatter(floats(size), one, SUM),
        () -> comm.allToAll(floats(size), each),
        () -> comm.allToAll(floats(size), ones(size), each, ones(size)),
        () -> one.copyFrom(floats(1)));
  }

  private static List<Runnable> ops(Communicator comm) {
    List<Runnable> calls = new ArrayList<>();
    calls.add(() -> comm.allReduce(new long[1], ReduceOp.AVG));
    for (ElementType type : ElementType.values()) {
      XcclBuffer each = XcclBuffer.of(new byte[comm.size() * type.bytes()]).as(type);
      for (ReduceOp op : ReduceOp.values()) {
        if (!Sweep.opsOf(type).contains(op)) {
          calls.add(() -> comm.allReduce(each, each, op));
          calls.add(() -> comm.allReduce(List.of(each), op));
          calls.add(() -> comm.reduce(each, each, op, 0));
          calls.add(() -> comm.reduceScatter(each, each.slice(comm.rank(), 1), op));
        }
      }
    }
    return calls;
  }

  private static List<Runnable> ranks(Communicator comm) {
    return Stream.of(-1, comm.size())
        .flatMap(rank ->
            Stream.<Runnable>of(
                () -> comm.broadcast(floats(1), rank),
                () -> comm.reduce(floats(1), floats(1), SUM, rank),
                () -> comm.send(floats(1), rank),
                () -> comm.recv(floats(1), rank)))
        .toList();
  }

  private static List<Runnable> overlaps(Communicator comm) {
    int size = comm.size();
    float[] array = new float[2 * size + 2];
    XcclBuffer all = XcclBuffer.of(array);
    XcclBuffer each = all.slice(0, 2L * size);
    XcclBuffer besideOwn = all.slice(2L * comm.rank() + 1, 2);
    return List.of(
        () -> comm.allReduce(all.slice(0, 2), XcclBuffer.of(array).slice(1, 2), SUM),
        () -> comm.allReduce(List.of(all, floats(1), besideOwn), SUM),
        () -> comm.reduce(all.slice(1, 2), all.slice(0, 2), SUM, comm.rank()),
        () -> comm.allGather(besideOwn, each),
        () -> comm.reduceScatter(each, besideOwn, SUM),
        () -> comm.allToAll(each, all.slice(1, 2L * size)),
        () -> exchange(comm, all.slice(0, 2), all.slice(1, 2), (comm.rank() + 1) % size),
        () -> all.slice(0, 2).copyFrom(all.slice(1, 2)));
  }

  private static List<Runnable> closed(Communicator comm) {
    XcclBuffer owner = comm.allocate(ElementType.FLOAT32, 2);
    XcclBuffer slice = owner.slice(0, 1);
    XcclBuffer wrapper = floats(1);
    XcclStream stream = comm.newStream();
    owner.close();
    wrapper.close();
    stream.close();
    return List.of(
        () -> comm.allReduce(owner, owner, SUM),
        () -> comm.allReduce(floats(1), slice, SUM),
        () -> comm.allReduce(List.of(wrapper), SUM),
        () -> comm.broadcast(slice, 0),
        () -> comm.send(wrapper, 0),
        () -> floats(1).copyFrom(slice),
        () -> comm.allReduce(floats(1), floats(1), SUM, stream),
        () -> comm.broadcast(floats(1), 0, stream),
        () ->
            comm.group(() -> {
              XcclBuffer closedEarly = floats(1);
              exchange(comm, closedEarly, floats(1), comm.rank());
              closedEarly.close();
            }));
  }

  private static List<Runnable> byteOrders() {
    ByteOrder foreign =
        ByteOrder.nativeOrder().equals(ByteOrder.BIG_ENDIAN)
            ? ByteOrder.LITTLE_ENDIAN
            : ByteOrder.BIG_ENDIAN;
    return List.of(
        () -> XcclBuffer.of(ByteBuffer.allocate(8).order(foreign), ElementType.FLOAT32),
        () -> XcclBuffer.of(ByteBuffer.allocateDirect(8).order(foreign), ElementType.INT16));
  }

  private static List<Runnable> readOnly(Communicator comm) {
    int size = comm.size();
    XcclBuffer each =
        BufferKind.DIRECT_BYTE_BUFFER.create(comm, ElementType.FLOAT32, size, 0).readOnly();
    XcclBuffer one = each.slice(0, 1);
    List<Runnable> calls =
        new ArrayList<>(
            List.of(
                () -> comm.allReduce(floats(1), one, SUM),
                () -> comm.allReduce(List.of(one), SUM),
                () -> comm.reduce(floats(1), one, SUM, comm.rank()),
                () -> comm.allGather(floats(1), each),
                () -> comm.allGather(floats(1), each, ones(size)),
                () -> comm.reduceScatter(floats(size), one, SUM),
                () -> comm.allToAll(floats(size), each),
                () -> comm.allToAll(floats(size), ones(size), each, ones(size)),
                () -> comm.recv(one, 0),
                () -> one.copyFrom(floats(1))));
    if (size > 1) {
      calls.add(() -> comm.broadcast(one, (comm.rank() + 1) % size));
    }
    return calls;
  }

  private static List<Runnable> groups(Communicator comm) {
    return List.of(
        () -> comm.group(comm::barrier),
        () -> comm.group(() -> comm.allReduce(new double[1], SUM)),
        () -> comm.group(() -> comm.allReduce(List.of(floats(1)), SUM)),
        () -> comm.group(() -> comm.broadcast(floats(1), 0)),
        () -> comm.group(() -> comm.allGather(new byte[1])),
        () -> comm.send(floats(1), comm.rank()),
        () -> exchange(comm, floats(1), floats(2), comm.rank()));
  }

  private static void exchange(Communicator comm, XcclBuffer send, XcclBuffer recv, int peer) {
    comm.group(() -> {
      comm.send(send, peer);
      comm.recv(recv, peer);
    });
  }

  private static XcclBuffer floats(int count) {
    return XcclBuffer.of(new float[count]);
  }

  private static long[] ones(int count) {
    return LongStream.generate(() -> 1).limit(count).toArray();
  }
}
