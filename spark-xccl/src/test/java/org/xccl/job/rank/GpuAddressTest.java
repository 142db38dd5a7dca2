package org.xccl.job.rank;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class GpuAddressTest {
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          # address | visible     | device
          2         |             | 2
          GPU-ab    | 4,5         | GPU-ab
          5         | 4,5         | 1
          0         | 1, 0        | 1
          1         | 4,5         | 1
          1         | GPU-a,GPU-b | 1
          6         | GPU-a       | 0
          """)
  void becomesADeviceOfThisProcess(String address, String visible, String device) {
    assertThat(GpuAddress.toDevice(address, visible)).isEqualTo(device);
  }

  @Test
  void aHiddenGpuIsAnError() {
    assertThatThrownBy(() -> GpuAddress.toDevice("3", "4,5"))
        .hasMessageContainingAll("GPU 3", "CUDA_VISIBLE_DEVICES=4,5");
  }
}
