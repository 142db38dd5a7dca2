package org.xccl.gpu;

import static org.assertj.core.api.Assertions.assertThat;

import com.sun.jna.NativeLibrary;
import com.sun.jna.ptr.LongByReference;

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

  static long newStream() {
    return create("cuStreamCreate", NON_BLOCKING);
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
