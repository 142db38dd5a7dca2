package org.xccl.plugin;

import java.io.File;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import org.xccl.CommunicatorOptions;
import org.xccl.XcclException;
import org.xccl.XcclUnsupportedException;
import org.xccl.bootstrap.Bootstrap;
import org.xccl.spi.BackendCommunicator;
import org.xccl.spi.BackendProvider;
import org.xccl.spi.CallMatch;
import org.xccl.spi.Topology;

/** The backend named {@code nccl}, or by a library's path. A library is loaded once. */
public final class PluginBackendProvider implements BackendProvider {
  private static final int MOST_ID_BYTES = 1 << 20;
  private static final Map<String, PluginBackendProvider> LOADED = new HashMap<>();

  private final Plugin plugin;
  private boolean initialized;

  private PluginBackendProvider(Plugin plugin) {
    this.plugin = plugin;
  }

  /** Loads the backend of this name, once for the process. */
  public static synchronized BackendProvider named(String name) {
    return LOADED.computeIfAbsent(name, unused -> new PluginBackendProvider(load(name)));
  }

  private static Plugin load(String name) {
    if (name.equals("nccl")) {
      return NativeLibraries.load("libxccl_nccl.so", file -> Plugin.open(name, file));
    }
    if (!new File(name).isFile()) {
      throw new IllegalArgumentException(
          "There is no backend \""
              + name
              + "\". Give cpu, nccl, or the path of a plugin's library file.");
    }
    return Plugin.open(name, Path.of(name).toAbsolutePath());
  }

  @Override
  public int idBytes() {
    long bytes = plugin.fetch(TableFunction.XCCL_GET_UNIQUE_ID_SIZE, size -> new long[] {size});
    if (bytes < 0 || bytes > MOST_ID_BYTES) {
      throw new XcclException(
          "The backend " + plugin.name() + " claims that a unique id has " + bytes + " bytes.");
    }
    return (int) bytes;
  }

  @Override
  public synchronized void checkUsable() {
    plugin.require(TableFunction.XCCL_GET_UNIQUE_ID);
    plugin.require(TableFunction.XCCL_COMM_INIT_RANK);
    if (plugin.has(TableFunction.CREATE_STREAM) && !plugin.has(TableFunction.SYNCHRONIZE_STREAM)) {
      plugin.require(
          TableFunction.QUERY_STREAM); // without it, nothing could tell when a call is complete
    }
    if (!initialized) {
      plugin.callIfPresent(TableFunction.INITIALIZE);
      initialized = true;
    }
  }

  @Override
  public Optional<String> details() {
    return plugin.has(TableFunction.DESCRIBE)
        ? Optional.of(plugin.fetchText(TableFunction.DESCRIBE))
        : Optional.empty();
  }

  @Override
  public BackendCommunicator join(
      Bootstrap bootstrap, Topology topology, CommunicatorOptions options, CallMatch callMatch) {
    PluginCommunicator backendComm =
        new PluginCommunicator(
            plugin, DeviceChoice.make(plugin, bootstrap, topology, options), bootstrap, callMatch);
    try {
      backendComm.join(idBytes());
      return backendComm;
    } catch (RuntimeException | Error e) {
      // The other ranks hear of it first, since the clean-up may take seconds.
      XcclException failure = bootstrap.failureDetector().report(e, "could not join");
      backendComm.abort();
      backendComm.close();
      throw e instanceof XcclUnsupportedException unsupported ? unsupported : failure;
    }
  }
}
