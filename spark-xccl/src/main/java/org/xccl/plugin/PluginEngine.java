package org.xccl.plugin;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.OptionalInt;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;
import org.xccl.XcclUnsupportedException;
import org.xccl.memory.Allocation;
import org.xccl.memory.Memory;
import org.xccl.mesh.Mesh;
import org.xccl.spi.Agreement;
import org.xccl.spi.Call;
import org.xccl.spi.Engine;
import org.xccl.spi.Operation;
import org.xccl.spi.Transfer;

/** Decides how each call reaches a plugin: as it is, in chunks, or through stand-in buffers. */
final class PluginEngine implements Engine {
  /** Stand-in memory up to this size is kept, since allocating on a device is slow. */
  private static final long KEPT_BYTES = 4 << 20;

  private static final long CUDA_PER_THREAD_STREAM = 2;
  private static final Memory ZEROS = Memory.of(new long[512]);

  private final Plugin plugin;
  private final Device device;
  private final Mesh mesh;
  private final Agreement agreement;
  private final NativeComm comm;
  private final Backlog backlog;
  private final Pipeline pipeline;

  /** What this engine allocated: a plugin on host memory may be handed only that. */
  private final Set<Allocation> own = ConcurrentHashMap.newKeySet();

  private long ownStream;
  private @Nullable Allocation standIns;

  PluginEngine(Plugin plugin, Device device, Mesh mesh, Agreement agreement) {
    this.plugin = plugin;
    this.device = device;
    this.mesh = mesh;
    this.agreement = agreement;
    comm = new NativeComm(plugin, device, mesh.watch());
    backlog = new Backlog(plugin, device, mesh.lifeline());
    pipeline = new Pipeline(device, comm, backlog);
  }

  void join(byte[] id) {
    device.makeCurrent();
    ownStream = backlog.newStream();
    comm.join(mesh.size(), id, mesh.rank());
  }

  @Override
  public OptionalInt device() {
    return device.index();
  }

  @Override
  public String transport() {
    return isNccl() ? "NCCL" : "the plugin's own";
  }

  private boolean isNccl() {
    return plugin.name().equals("nccl");
  }

  @Override
  public void checkSupported(Call call) {
    Invocation.entriesFor(call).forEach(plugin::require);
    if (device.hasMemory() && needsStaging(call)) {
      plugin.require(Entry.ASYNC_MEMORY_COPY_H2D);
      plugin.require(Entry.ASYNC_MEMORY_COPY_D2H);
    }
    if (device.hasMemory()
        && (call.operation() == Operation.ALL_GATHER_VARYING
            || call.swapsInPlace()
            || !call.copies().isEmpty())) {
      plugin.require(Entry.ASYNC_MEMORY_COPY_D2D);
    }
    if (isNccl() && call.hasStream() && call.stream() == CUDA_PER_THREAD_STREAM) {
      throw new IllegalArgumentException(
          "The per-thread default stream cannot be used, since NCCL launches from a thread of its"
              + " own. Pass a created stream.");
    }
    if (call.operation().reduces()
        && plugin.has(Entry.XCCL_QUERY_REDUCTION)
        && !plugin.ask(
            Entry.XCCL_QUERY_REDUCTION, Invocation.code(call.type()), Invocation.code(call.op()))) {
      throw new XcclUnsupportedException(
          "The backend " + plugin.name() + " has no " + call.op() + " for " + call.type() + ".",
          null);
    }
  }

  @Override
  public void checkReachable(Memory memory) {}

  private boolean isUsable(Memory memory) {
    Allocation allocation = memory.allocation();
    return memory.bytes() == 0
        || memory.isDevice()
        || (allocation != null && own.contains(allocation));
  }

  private boolean needsStaging(Call call) {
    return call.operation().isPairwise()
        ? call.swapsInPlace() || !call.transferred().stream().allMatch(this::isUsable)
        : !isUsable(call.send()) || !isUsable(call.recv());
  }

  @Override
  public boolean vote(Call call) {
    return ChunkedStaging.canCut(call) && needsStaging(call);
  }

  @Override
  public boolean defers(Call call) {
    return call.hasStream()
        && device.hasMemory()
        && backlog.canFollow(call.stream())
        && !needsStaging(call);
  }

  @Override
  public void run(Call call) {
    device.makeCurrent();
    long stream = call.hasStream() && device.hasStreams() ? call.stream() : ownStream;
    if (defers(call)) {
      queue(call, stream);
      backlog.add(stream);
      return;
    }
    // A plugin does not compare calls, and may read past a buffer if the ranks disagree. A group
    // cannot wait for all its answers first, since a peer may give them one call at a time.
    boolean everyoneStages =
        (call.operation() != Operation.SEND_RECV || call.transfers().size() == 1)
            && agreement.await();
    if (!needsStaging(call)) {
      queue(call, stream);
      comm.await(stream);
    } else if (everyoneStages && ChunkedStaging.canCut(call)) {
      ChunkedStaging.run(call, pipeline, mesh.rank(), mesh.size(), comm.handle(), stream);
    } else {
      runWhole(call, stream);
    }
  }

  private void queue(Call call, long stream) {
    if (!device.hasMemory() && !call.copies().isEmpty()) {
      comm.await(stream); // the host makes such a plugin's copies, at once
    }
    call.copies().forEach(copy -> device.copy(copy.from(), copy.to(), stream));
    if (call.operation() == Operation.ALL_GATHER_VARYING && call.send().bytes() > 0) {
      long at = Arrays.stream(call.counts(), 0, mesh.rank()).sum() * call.type().bytes();
      if (!call.send().startsAt(call.recv(), at)) {
        device.copy(call.send(), call.recv().slice(at, call.send().bytes()), stream);
      }
    }
    comm.queue(Invocation.of(call, comm.handle(), stream));
  }

  private void runWhole(Call call, long stream) {
    long bytes = WholeStaging.bytesFor(call, this::isUsable);
    if (standIns == null) {
      standIns = allocateUnset(KEPT_BYTES);
    }
    Allocation space = bytes <= KEPT_BYTES ? standIns : allocateUnset(bytes);
    WholeStaging staging = new WholeStaging(call, this::isUsable, space.memory());
    copy(call.copies(), stream);
    copy(staging.before(), stream);
    queue(staging.call(), stream);
    comm.await(stream);
    copy(staging.after(), stream);
    if (bytes > KEPT_BYTES) {
      space.close(); // after a failure, close() finds it
    }
  }

  @Override
  public Allocation allocate(long bytes) {
    device.makeCurrent();
    backlog.isBusy(); // frees what closed buffers were still holding
    Allocation allocation = allocateUnset(bytes);
    if (device.hasMemory()) {
      // The table has no fill, so zeros are copied in and then doubled on the device.
      Memory memory = allocation.memory();
      long first = Math.min(bytes, ZEROS.bytes());
      copy(List.of(new Transfer.Local(ZEROS.slice(0, first), memory.slice(0, first))), ownStream);
      for (long done = first; done < bytes; done *= 2) {
        long more = Math.min(done, bytes - done);
        device.copy(memory.slice(0, more), memory.slice(done, more), ownStream);
      }
      comm.await(ownStream);
    }
    return allocation;
  }

  private Allocation allocateUnset(long bytes) {
    return comm.allocate(
        () -> {
          Allocation raw = device.allocate(bytes);
          return raw.releasedBy(
              self -> {
                own.remove(self);
                backlog.retire(raw::close);
              });
        },
        own::add);
  }

  @Override
  public void copy(List<Transfer.Local> copies) {
    device.makeCurrent();
    copy(copies, ownStream);
  }

  private void copy(List<Transfer.Local> copies, long stream) {
    List<Transfer.Local> viaDevice = new ArrayList<>();
    for (Transfer.Local copy : copies) {
      if (!copy.from().isDevice() && !copy.to().isDevice()) {
        Memory.copy(copy.from(), 0, copy.to(), 0, copy.from().bytes());
      } else if (!copy.from().startsAt(copy.to(), 0)) {
        viaDevice.add(copy);
      }
    }
    pipeline.copy(viaDevice, stream);
  }

  @Override
  public long newStream() {
    device.makeCurrent();
    return backlog.newStream();
  }

  @Override
  public void destroyStream(long stream) {
    backlog.destroyStream(stream);
  }

  @Override
  public void synchronize(long stream) {
    device.makeCurrent();
    comm.await(stream);
  }

  @Override
  public void order(long first, long then) {
    if (device.hasStreams()) {
      device.makeCurrent();
      backlog.order(first, then);
    }
  }

  @Override
  public boolean isBusy() {
    device.makeCurrent();
    boolean busy = backlog.isBusy();
    comm.isInProgress();
    return busy;
  }

  @Override
  public void drain() {
    device.makeCurrent();
    comm.awaitUntil(() -> !backlog.isBusy());
  }

  @Override
  public void abort() {
    comm.abort();
  }

  @Override
  public void close() {
    comm.close(
        () -> {
          backlog.close();
          own.forEach(Allocation::close);
          pipeline.close();
          device.close();
        });
  }
}
