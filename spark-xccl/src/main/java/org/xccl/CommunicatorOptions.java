package org.xccl;

import java.net.InetAddress;
import java.time.Duration;
import java.util.Optional;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.xccl.common.Preconditions;

/** Settings for making a unique id and joining a communicator. Each {@code with} gives a copy. */
public final class CommunicatorOptions {
  private Duration timeout = Duration.ofMinutes(30);
  private Duration startTimeout = Duration.ofMinutes(2);
  private BooleanSupplier cancelled = () -> false;
  private @Nullable CallListener listener;
  private @Nullable String device;
  private @Nullable String label;
  private @Nullable String host;
  private @Nullable InetAddress address;
  private @Nullable InetAddress bindAddress;
  private int firstPort;
  private int lastPort;
  private boolean sharedMemory = true;
  private boolean encrypted;

  private CommunicatorOptions() {}

  public static CommunicatorOptions defaults() {
    return new CommunicatorOptions();
  }

  /**
   * The longest that one call may take, waiting for slower ranks included. 30 minutes by default.
   */
  public CommunicatorOptions withTimeout(Duration value) {
    return with(copy -> copy.timeout = Preconditions.positive(value, "timeout"));
  }

  /** The longest that joining may take. 2 minutes by default. */
  public CommunicatorOptions withStartTimeout(Duration value) {
    return with(copy -> copy.startTimeout = Preconditions.positive(value, "startTimeout"));
  }

  /**
   * A quick, thread-safe test that is polled during every wait. Once it is true, the communicator
   * aborts.
   */
  public CommunicatorOptions withCancellation(BooleanSupplier value) {
    return with(copy -> copy.cancelled = Preconditions.notNull(value, "cancellation"));
  }

  /** Times every call, which costs two readings of the clock, and tells the listener. */
  public CommunicatorOptions withListener(CallListener value) {
    return with(copy -> copy.listener = Preconditions.notNull(value, "listener"));
  }

  /** The device's index in this process. The default is the local rank, or the only device. */
  public CommunicatorOptions withDevice(int index) {
    Preconditions.check(index >= 0, "A device index cannot be negative, but is %s.", index);
    return withDevice(Integer.toString(index));
  }

  /** The device's index in this process, or its UUID such as {@code GPU-5f2c…}. */
  public CommunicatorOptions withDevice(String indexOrUuid) {
    return with(copy -> copy.device = Preconditions.notNull(indexOrUuid, "device"));
  }

  /** What errors put after this rank's number, such as its executor and host. */
  public CommunicatorOptions withLabel(String value) {
    return with(copy -> copy.label = Preconditions.notNull(value, "label"));
  }

  /** Ranks with the same host are local to each other. The default is this rank's address. */
  public CommunicatorOptions withHost(String value) {
    return with(copy -> copy.host = Preconditions.notNull(value, "host"));
  }

  /**
   * The address at which other ranks reach this process. By default a unique id has the local
   * host's address, and a rank has the local address of its connection to the process that made the
   * id.
   */
  public CommunicatorOptions withAddress(InetAddress value) {
    Preconditions.check(
        !Preconditions.notNull(value, "address").isAnyLocalAddress(),
        "Other ranks cannot connect to %s.",
        value);
    return with(copy -> copy.address = value);
  }

  /** The address to listen on, where that is not the one that other ranks connect to. */
  public CommunicatorOptions withBindAddress(InetAddress value) {
    return with(copy -> copy.bindAddress = Preconditions.notNull(value, "bindAddress"));
  }

  /** The ports to listen on, both included. An id takes one, and so does each rank. */
  public CommunicatorOptions withPorts(int first, int last) {
    Preconditions.check(
        0 < first && first <= last && last <= 65535, "%s-%s is not a range of ports.", first, last);
    return with(copy -> {
      copy.firstPort = first;
      copy.lastPort = last;
    });
  }

  /** With false, this rank uses TCP even within its host. */
  public CommunicatorOptions withSharedMemory(boolean value) {
    return with(copy -> copy.sharedMemory = value);
  }

  /** With true, a unique id made with these options has all its ranks use TLS on their links. */
  public CommunicatorOptions withEncryption(boolean value) {
    return with(copy -> copy.encrypted = value);
  }

  public Duration timeout() {
    return timeout;
  }

  public Duration startTimeout() {
    return startTimeout;
  }

  public BooleanSupplier cancelled() {
    return cancelled;
  }

  public Optional<CallListener> listener() {
    return Optional.ofNullable(listener);
  }

  public Optional<String> device() {
    return Optional.ofNullable(device);
  }

  public Optional<String> label() {
    return Optional.ofNullable(label);
  }

  public Optional<String> host() {
    return Optional.ofNullable(host);
  }

  public Optional<InetAddress> address() {
    return Optional.ofNullable(address);
  }

  public Optional<InetAddress> bindAddress() {
    return Optional.ofNullable(bindAddress);
  }

  /** 0 stands for any free port. */
  public int firstPort() {
    return firstPort;
  }

  /** 0 stands for any free port. */
  public int lastPort() {
    return lastPort;
  }

  public boolean sharedMemory() {
    return sharedMemory;
  }

  public boolean encrypted() {
    return encrypted;
  }

  private CommunicatorOptions with(Consumer<CommunicatorOptions> change) {
    CommunicatorOptions copy = new CommunicatorOptions();
    copy.timeout = timeout;
    copy.startTimeout = startTimeout;
    copy.cancelled = cancelled;
    copy.listener = listener;
    copy.device = device;
    copy.label = label;
    copy.host = host;
    copy.address = address;
    copy.bindAddress = bindAddress;
    copy.firstPort = firstPort;
    copy.lastPort = lastPort;
    copy.sharedMemory = sharedMemory;
    copy.encrypted = encrypted;
    change.accept(copy);
    return copy;
  }
}
