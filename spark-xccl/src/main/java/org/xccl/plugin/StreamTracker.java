package org.xccl.plugin;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BooleanSupplier;
import java.util.stream.Stream;
import org.xccl.XcclException;
import org.xccl.bootstrap.FailureDetector;
import org.xccl.common.Uninterruptibles;

/** The work that has been left running on streams, and the streams and events that follow it. */
final class StreamTracker {
  private static final long NONE = -1;

  private final Plugin plugin;
  private final Device device;
  private final DeferredFrees frees;
  private final Set<Long> ownStreams = ConcurrentHashMap.newKeySet();

  /** For each stream with work, what to ask whether it has finished. */
  private final Map<Long, BooleanSupplier> running = new ConcurrentHashMap<>();

  /**
   * An event after the last call on each foreign stream, whose owner may destroy it at any time.
   */
  private final Map<Long, Long> markers = new HashMap<>();

  private final Deque<Long> spareEvents = new ArrayDeque<>();

  /** One of our streams that is in {@link #running}, which spares a loop of calls the look-ups. */
  private long lastOwnStream = NONE;

  StreamTracker(
      Plugin plugin, Device device, BlockingCallThread worker, FailureDetector failureDetector) {
    this.plugin = plugin;
    this.device = device;
    frees =
        new DeferredFrees(
            device, worker, () -> running.isEmpty() && failureDetector.failure() == null);
  }

  DeferredFrees frees() {
    return frees;
  }

  long newStream() {
    long stream = device.newStream();
    if (plugin.has(TableFunction.CREATE_STREAM)) {
      ownStreams.add(stream);
    }
    return stream;
  }

  void destroyStream(long stream) {
    frees.add(() -> {
      if (ownStreams.remove(stream)) {
        device.call(TableFunction.DESTROY_STREAM, stream);
      }
    });
  }

  /** Whether this class can tell, without blocking, when work on this stream has finished. */
  boolean canTrack(long stream) {
    return plugin.has(TableFunction.QUERY_STREAM)
        && (device.hasEvents() || ownStreams.contains(stream));
  }

  /** Notes that work has been queued on a stream that {@link #canTrack} allows. */
  void add(long stream) {
    if (stream == lastOwnStream) {
      return;
    }
    if (ownStreams.contains(stream)) {
      running.computeIfAbsent(
          stream, unused -> () -> device.ask(TableFunction.QUERY_STREAM, stream));
      lastOwnStream = stream;
    } else {
      long event = markers.computeIfAbsent(stream, unused -> takeEvent());
      device.call(TableFunction.RECORD_EVENT, stream, event);
      running.computeIfAbsent(stream, unused -> () -> device.ask(TableFunction.QUERY_EVENT, event));
    }
  }

  /** Makes later work on one stream wait for what is on the first now. */
  void order(long first, long then) {
    Stream.of(
            TableFunction.CREATE_EVENT, TableFunction.RECORD_EVENT, TableFunction.STREAM_WAIT_EVENT)
        .forEach(plugin::require);
    long event = takeEvent();
    spareEvents.add(
        event); // a stream's wait uses the event as it was recorded, so the event can be reused at
    // once
    device.call(TableFunction.RECORD_EVENT, first, event);
    device.call(TableFunction.STREAM_WAIT_EVENT, then, event);
  }

  private long takeEvent() {
    return spareEvents.isEmpty() ? device.create(TableFunction.CREATE_EVENT) : spareEvents.remove();
  }

  /** Forgets the work that has finished, and returns whether there is any other. */
  boolean isBusy() {
    if (running.isEmpty()) {
      return false;
    }
    running.forEach((stream, finished) -> {
      if (finished.getAsBoolean()) {
        running.remove(stream);
        lastOwnStream = NONE;
        Optional.ofNullable(markers.remove(stream)).ifPresent(spareEvents::add);
      }
    });
    frees.startIfUnused();
    return !running.isEmpty();
  }

  /**
   * Waits for the streams without any limit, so only a thread that can be left behind may call it.
   */
  void awaitStreams() {
    List<BooleanSupplier> queries = new ArrayList<>(running.values());
    if (plugin.has(TableFunction.QUERY_STREAM)) {
      ownStreams.forEach(
          stream -> queries.add(() -> device.ask(TableFunction.QUERY_STREAM, stream)));
    } else {
      ownStreams.forEach(stream -> device.call(TableFunction.SYNCHRONIZE_STREAM, stream));
    }
    queries.forEach(StreamTracker::outwait);
  }

  /** Destroys the streams and events, once their work and the frees have ended. */
  void close() {
    List.copyOf(ownStreams).forEach(this::destroyStream);
    Stream.concat(spareEvents.stream(), markers.values().stream())
        .forEach(event -> device.call(TableFunction.DESTROY_EVENT, event));
  }

  private static void outwait(BooleanSupplier finished) {
    try {
      Uninterruptibles.until(finished, Uninterruptibles.FOREVER);
    } catch (XcclException ignored) {
      // A stream that has failed has stopped too.
    }
  }
}
