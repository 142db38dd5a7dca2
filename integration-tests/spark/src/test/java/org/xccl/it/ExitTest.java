package org.xccl.it;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;
import org.xccl.job.SparkXccl;

final class ExitTest {
  /** An application that neither stops Spark nor calls System.exit. */
  public static void main(String[] args) {
    System.out.println(SparkXccl.over(TestCluster.local(2).numbers(10, 2)).run(Ranks::total));
  }

  @Test
  void aLocalApplicationEndsByItself() {
    assertThat(Programs.run(Programs.java(ExitTest.class.getName()))).contains("[45, 45]");
  }
}
