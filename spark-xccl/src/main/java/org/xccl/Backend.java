package org.xccl;

import org.xccl.bootstrap.BootstrapServer;
import org.xccl.common.Preconditions;
import org.xccl.core.Arguments;
import org.xccl.core.CommunicatorState;
import org.xccl.core.Lease;
import org.xccl.core.OpenLeases;
import org.xccl.cpu.CpuBackendProvider;
import org.xccl.plugin.PluginBackendProvider;
import org.xccl.spi.BackendProvider;

/** A way to move and reduce data: the CPU, NCCL, or a vendor's plugin. It is thread-safe. */
public final class Backend {
  private static final int MOST_RANKS = 1 << 16;

  private final String name;
  private final BackendProvider provider;

  private Backend(String name, BackendProvider provider) {
    this.name = name;
    this.provider = provider;
  }

  /**
   * Finds a backend.
   *
   * @param name {@code "cpu"}, {@code "nccl"}, or the path of a library that fills {@code xccl.h}
   * @throws XcclException if its libraries cannot be loaded
   */
  public static Backend named(String name) {
    boolean onCpu = Preconditions.notNull(name, "name").equals("cpu");
    return new Backend(name, onCpu ? new CpuBackendProvider() : PluginBackendProvider.named(name));
  }

  public String name() {
    return name;
  }

  /**
   * Its name, with the versions of its libraries and the devices that this process sees.
   *
   * @throws XcclException if this process could not run a rank
   */
  public String describe() {
    provider.checkUsable();
    return name + provider.details().map(details -> " (" + details + ")").orElse("");
  }

  /** How many bytes {@link UniqueId#toBytes} gives for this backend's ids. */
  public int uniqueIdSize() {
    return UniqueId.BYTES;
  }

  /** Makes the id for one communicator. This process must live until every rank has joined. */
  public UniqueId uniqueId() {
    return uniqueId(CommunicatorOptions.defaults());
  }

  /**
   * The same, with the options' address, ports and encryption. An id that no rank uses expires
   * after the options' timeout.
   */
  public UniqueId uniqueId(CommunicatorOptions options) {
    Preconditions.notNull(options, "options");
    int backendIdBytes = provider.idBytes();
    return UniqueId.of(BootstrapServer.open(options), backendIdBytes);
  }

  /**
   * Joins a communicator of {@code ranks} ranks, and returns once all of them have.
   *
   * @throws XcclException on every rank, if one process has more than 1,024 of them, or more than
   *     its descriptor limit or heap allows
   */
  public Communicator initRank(int ranks, UniqueId id, int rank) {
    return initRank(ranks, id, rank, CommunicatorOptions.defaults());
  }

  /** The same, with options. */
  public Communicator initRank(int ranks, UniqueId id, int rank, CommunicatorOptions options) {
    return communicatorOn(new Lease(join(ranks, id, rank, options), true, options));
  }

  /** Joins a communicator that will serve several pieces of work in turn. */
  public ReusableCommunicator initReusable(
      int ranks, UniqueId id, int rank, CommunicatorOptions options) {
    return new ReusableCommunicator(join(ranks, id, rank, options), this::communicatorOn);
  }

  private Communicator communicatorOn(Lease lease) {
    OpenLeases.add(lease);
    return new Communicator(this, lease);
  }

  private CommunicatorState join(int ranks, UniqueId id, int rank, CommunicatorOptions options) {
    Preconditions.check(
        0 < ranks && ranks <= MOST_RANKS,
        "A communicator has 1 to %s ranks, not %s.",
        MOST_RANKS,
        ranks);
    Arguments.rank(rank, ranks, "rank");
    Preconditions.notNull(options, "options");
    Preconditions.check(
        Preconditions.notNull(id, "id").backendIdBytes() == provider.idBytes(),
        "This unique id was made by another backend than %s.",
        name);
    return CommunicatorState.join(provider, id.bootstrapAddress(), ranks, rank, options);
  }

  @Override
  public String toString() {
    return name;
  }
}
