package org.xccl.plugin;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.OptionalInt;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.LongPredicate;
import org.jspecify.annotations.Nullable;
import org.xccl.ElementType;
import org.xccl.ReduceOp;
import org.xccl.XcclUnsupportedException;
import org.xccl.bootstrap.Bootstrap;
import org.xccl.memory.Allocation;
import org.xccl.memory.Memory;
import org.xccl.memory.ReferenceCounted;
import org.xccl.spi.BackendCommunicator;
import org.xccl.spi.Call;
import org.xccl.spi.CallMatch;
import org.xccl.spi.Operation;
import org.xccl.spi.Transfer;

/** Decides how each call reaches a plugin: as it is, in chunks, or through staging buffers. */
final class PluginCommunicator implements BackendCommunicator {
  /** Staging memory grows in steps of this size, and one step is kept between leases. */
  private static final long STAGING_STEP_BYTES = 4 << 20;

  private static final long CUDA_PER_THREAD_STREAM = 2;
  private static final Memory ZEROS = Memory.of(new long[512]);

  private final Plugin plugin;
  private final Device device;
  private final Bootstrap bootstrap;
  private final CallMatch callMatch;
  private final NativeComm comm;
  private final StreamTracker tracker;
  private final CallWindow window;
  private final CallLauncher launcher;
  private final DeviceAllocator allocator;
  private final StagingPipeline pipeline;

  /**
   * What this communicator allocated. A plugin that works on host memory is given no other memory.
   */
  private final Set<Allocation> own = ConcurrentHashMap.newKeySet();

  // The last reduction that the plugin has accepted.
  private @Nullable ElementType reducedType;
  private @Nullable ReduceOp reducedOp;

  private long ownStream;
  private @Nullable Allocation stagingSpace;

  PluginCommunicator(Plugin plugin, int deviceIndex, Bootstrap bootstrap, CallMatch callMatch) {
    this.plugin = plugin;
    this.bootstrap = bootstrap;
    this.callMatch = callMatch;
    Watchdog watchdog = new Watchdog(bootstrap.deadline());
    device = new Device(plugin, deviceIndex, watchdog);
    BlockingCallThread worker =
        new BlockingCallThread(device, bootstrap.deadline(), bootstrap.idleStrategy());
    comm = new NativeComm(plugin, device, bootstrap, worker, watchdog);
    tracker = new StreamTracker(plugin, device, worker, bootstrap.failureDetector());
    window = new CallWindow(device, comm, tracker);
    launcher = new CallLauncher(bootstrap.size(), callMatch, comm, tracker, window);
    allocator = new DeviceAllocator(comm, tracker, window);
    pipeline = new StagingPipeline(device, comm, tracker, allocator);
  }

  void join(int idBytes) {
    device.makeCurrent();
    comm.join(idBytes);
    ownStream = tracker.newStream();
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
    TableCall.entriesFor(call).forEach(plugin::require);
    if (device.hasMemory() && needsStaging(call)) {
      plugin.require(TableFunction.ASYNC_MEMORY_COPY_H2D);
      plugin.require(TableFunction.ASYNC_MEMORY_COPY_D2H);
    }
    if (device.hasMemory()
        && (call.operation() == Operation.ALL_GATHER_VARYING
            || call.swapsInPlace()
            || !call.copies().isEmpty())) {
      plugin.require(TableFunction.ASYNC_MEMORY_COPY_D2D);
    }
    if (isNccl() && call.hasStream() && call.stream() == CUDA_PER_THREAD_STREAM) {
      throw new IllegalArgumentException(
          "The per-thread default stream cannot be used, since some calls are made from another"
              + " thread. Pass a created stream.");
    }
    if (call.operation().reduces() && (call.type() != reducedType || call.op() != reducedOp)) {
      checkReduction(call.type(), call.op());
    }
  }

  private void checkReduction(ElementType type, ReduceOp op) {
    if (plugin.has(TableFunction.XCCL_QUERY_REDUCTION)
        && !plugin.ask(
            TableFunction.XCCL_QUERY_REDUCTION, TableCall.code(type), TableCall.code(op))) {
      throw new XcclUnsupportedException(
          "The backend " + plugin.name() + " has no " + op + " for " + type + ".", null);
    }
    reducedType = type;
    reducedOp = op;
  }

  @Override
  public void checkReachable(Memory memory) {}

  private boolean isUsable(Memory memory) {
    ReferenceCounted allocation = memory.owner();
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
  public boolean supportsFastPath(Call call) {
    return ChunkedStaging.canCut(call) && needsStaging(call);
  }

  @Override
  public boolean runsInSteps(Call call) {
    return launcher.runsInSteps(call);
  }

  @Override
  public boolean defers(Call call) {
    return call.hasStream()
        && device.hasMemory()
        && tracker.canTrack(call.stream())
        && !needsStaging(call);
  }

  @Override
  public void run(Call call) {
    device.makeCurrent();
    long stream = call.hasStream() && device.hasStreams() ? call.stream() : ownStream;
    if (defers(call)) {
      queue(call, stream, true);
      return;
    }
    // A plugin does not compare calls, and may read past a buffer if the ranks disagree. A group
    // cannot wait for all its peers' signatures first, since a peer may send them one call at a
    // time.
    boolean everyoneStages =
        (call.operation() != Operation.SEND_RECV
                || (call.transfers().size() == 1 && !runsInSteps(call)))
            && callMatch.await();
    if (!needsStaging(call)) {
      queue(call, stream, false);
      comm.await(stream);
    } else if (everyoneStages && ChunkedStaging.canCut(call)) {
      ChunkedStaging.run(call, pipeline, bootstrap.rank(), bootstrap.size(), comm.handle(), stream);
    } else {
      runWhole(call, stream);
    }
  }

  private void queue(Call call, long stream, boolean deferred) {
    if (!device.hasMemory() && !call.copies().isEmpty()) {
      comm.await(stream); // for a plugin on host memory, Java makes the copies, and at once
    }
    call.copies().forEach(copy -> device.copy(copy.from(), copy.to(), stream));
    if (call.operation() == Operation.ALL_GATHER_VARYING && call.send().bytes() > 0) {
      long at = Arrays.stream(call.counts(), 0, bootstrap.rank()).sum() * call.type().bytes();
      if (!call.send().startsAt(call.recv(), at)) {
        device.copy(call.send(), call.recv().slice(at, call.send().bytes()), stream);
      }
    }
    launcher.launch(call, stream, deferred);
  }

  private void runWhole(Call call, long stream) {
    Memory space = stagingSpace(WholeStaging.bytesFor(call, this::isUsable));
    WholeStaging staging = new WholeStaging(call, this::isUsable, space);
    copy(call.copies(), stream);
    copy(staging.before(), stream);
    queue(staging.call(), stream, false);
    comm.await(stream);
    copy(staging.after(), stream);
  }

  /** The memory is kept for later calls, since to allocate or free waits for the whole device. */
  private Memory stagingSpace(long bytes) {
    dropStagingsIf(size -> size < bytes);
    if (stagingSpace == null) {
      stagingSpace =
          allocateUnset((Math.max(bytes, 1) + STAGING_STEP_BYTES - 1) & -STAGING_STEP_BYTES);
    }
    return stagingSpace.memory();
  }

  private void dropStagingsIf(LongPredicate size) {
    if (stagingSpace != null && size.test(stagingSpace.memory().bytes())) {
      stagingSpace.close();
      stagingSpace = null;
    }
  }

  @Override
  public void adoptThread() {
    var unused = isBusy();
    dropStagingsIf(size -> size > STAGING_STEP_BYTES);
  }

  @Override
  public Allocation allocate(long bytes) {
    device.makeCurrent();
    dropStagingsIf(size -> size > STAGING_STEP_BYTES);
    Allocation allocation = allocateUnset(bytes);
    if (device.hasMemory()) {
      // A plugin has no memset, so zeros are copied in and then doubled on the device.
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
    return allocator.allocate(
        () -> {
          Allocation raw = device.allocate(bytes);
          return raw.releasedBy(self -> {
            own.remove(self);
            tracker.frees().add(raw::close);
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
    allocator.freeOverdue(); // closed streams wait as closed memory does
    return tracker.newStream();
  }

  @Override
  public void destroyStream(long stream) {
    tracker.destroyStream(stream);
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
      tracker.order(first, then);
    }
  }

  @Override
  public boolean isBusy() {
    device.makeCurrent();
    boolean busy = tracker.isBusy();
    comm.isInProgress();
    return busy;
  }

  @Override
  public void drain() {
    device.makeCurrent();
    window.drain();
  }

  @Override
  public void abort() {
    comm.abort();
  }

  @Override
  public void close() {
    tracker.frees().holdBack();
    comm.close(
        () -> {
          tracker.awaitStreams();
          tracker.frees().close();
          own.forEach(Allocation::close);
          pipeline.close();
        },
        () -> {
          tracker.close();
          window.close();
          device.close();
        });
  }
}
