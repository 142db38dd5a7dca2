package org.xccl.gpu;

import static org.assertj.core.api.Assertions.assertThat;

import com.sun.jna.Function;
import com.sun.jna.Native;
import com.sun.jna.NativeLibrary;
import com.sun.jna.ptr.LongByReference;
import java.util.ArrayList;
import java.util.List;

/** Uses the CUDA driver as cuDF or JCuda would: by itself, on a device's primary context. */
final class ForeignLibrary {
  private static final int NON_BLOCKING = 1;

  private ForeignLibrary() {}

  static void call(String function, Object... arguments) {
    int result =
        NativeLibrary.getInstance("libcuda.so.1").getFunction(function).invokeInt(arguments);
    assertThat(result).as(function).isZero();
  }

  private static long create(String function, Object argument) {
    LongByReference made = new LongByReference();
    call(function, made, argument);
    return made.getValue();
  }

  static void useDevice(int device) {
    call("cuCtxSetCurrent", create("cuDevicePrimaryCtxRetain", device));
  }

  /** Leaves a warning in NCCL, as another user of it in this process could. */
  static void makeNcclWarn() {
    NativeLibrary nccl = NativeLibrary.getInstance(System.getenv("XCCL_DOUBLE_NCCL"));
    assertThat(nccl.getFunction("ncclGroupEnd").invokeInt(new Object[0])).isNotZero();
  }

  static long newStream() {
    return create("cuStreamCreate", NON_BLOCKING);
  }

  /** Runs {@code body} while a stream of the current device has work that cannot end. */
  static void whileAStreamIsBusy(Runnable body) {
    long stream = newStream();
    long semaphore = Native.malloc(64);
    NativeLibrary process = NativeLibrary.getProcess();
    process.getFunction("sem_init").invokeVoid(new Object[] {semaphore, 0, 0});
    call("cudaLaunchHostFunc", stream, process.getFunction("sem_wait"), semaphore);
    try {
      body.run();
    } finally {
      process.getFunction("sem_post").invokeVoid(new Object[] {semaphore});
      call("cuStreamSynchronize", stream);
      call("cuStreamDestroy_v2", stream);
      Native.free(semaphore);
    }
  }

  /** Runs {@code body} while less than 1 MiB of the current device's memory is free. */
  static void whileTheDeviceIsFull(Runnable body) {
    Function allocate = NativeLibrary.getInstance("libcuda.so.1").getFunction("cuMemAlloc_v2");
    List<Long> addresses = new ArrayList<>();
    LongByReference address = new LongByReference();
    for (long bytes = 1L << 33; bytes >= 1 << 20; bytes /= 2) {
      if (allocate.invokeInt(new Object[] {address, bytes}) == 0) {
        addresses.add(address.getValue());
      }
    }
    try {
      body.run();
    } finally {
      addresses.forEach(each -> call("cuMemFree_v2", each));
    }
  }

  static long upload(float[] values) {
    long bytes = (long) values.length * Float.BYTES;
    long address = create("cuMemAlloc_v2", bytes);
    call("cuMemcpyHtoD_v2", address, values, bytes);
    return address;
  }

  static float[] download(long address, int count) {
    float[] values = new float[count];
    call("cuMemcpyDtoH_v2", values, address, (long) count * Float.BYTES);
    return values;
  }
}
