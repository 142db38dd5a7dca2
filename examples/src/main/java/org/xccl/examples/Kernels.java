package org.xccl.examples;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import com.sun.jna.Memory;
import com.sun.jna.NativeLibrary;
import com.sun.jna.Pointer;
import com.sun.jna.ptr.PointerByReference;
import java.io.IOException;
import java.io.InputStream;
import java.util.HashMap;
import java.util.Map;
import org.xccl.XcclBuffer;
import org.xccl.XcclStream;

/**
 * Launches PTX kernels through the CUDA driver. It stands where JCuda, cuDF or ND4J would, and
 * works on the thread's current device, which any call on the communicator has set.
 */
final class Kernels implements AutoCloseable {
  private static final int BLOCK = 128;

  private final NativeLibrary driver = NativeLibrary.getInstance("libcuda.so.1");
  private final Map<String, Pointer> functions = new HashMap<>();
  private final Pointer module;

  Kernels(String resource) throws IOException {
    try (InputStream ptx = requireNonNull(Kernels.class.getResourceAsStream(resource))) {
      PointerByReference loaded = new PointerByReference();
      call("cuModuleLoadData", loaded, new String(ptx.readAllBytes(), UTF_8));
      module = loaded.getValue();
    }
  }

  /** Queues at least so many threads. An argument is a buffer, an int or a float. */
  void launch(String name, int threads, XcclStream stream, Object... arguments) {
    try (Memory values = new Memory((long) Long.BYTES * arguments.length)) {
      Pointer[] pointers = new Pointer[arguments.length];
      for (int i = 0; i < arguments.length; i++) {
        pointers[i] = values.share((long) Long.BYTES * i);
        if (arguments[i] instanceof XcclBuffer buffer) {
          pointers[i].setLong(0, buffer.address());
        } else if (arguments[i] instanceof Float number) {
          pointers[i].setFloat(0, number);
        } else {
          pointers[i].setInt(0, (Integer) arguments[i]);
        }
      }
      Pointer function = functions.computeIfAbsent(name, this::find);
      int blocks = threads / BLOCK + 1;
      call("cuLaunchKernel", function, blocks, 1, 1, BLOCK, 1, 1, 0, stream.handle(), pointers, 0L);
    }
  }

  private Pointer find(String name) {
    PointerByReference found = new PointerByReference();
    call("cuModuleGetFunction", found, module, name);
    return found.getValue();
  }

  private void call(String function, Object... arguments) {
    int result = driver.getFunction(function).invokeInt(arguments);
    if (result != 0) {
      throw new IllegalStateException(function + " gave CUDA error " + result);
    }
  }

  @Override
  public void close() {
    call("cuModuleUnload", module);
  }
}
