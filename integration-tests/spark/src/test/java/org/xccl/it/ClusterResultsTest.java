package org.xccl.it;

import org.junit.jupiter.api.extension.RegisterExtension;

final class ClusterResultsTest extends ResultContract {
  @RegisterExtension static final TestCluster CLUSTER = TestCluster.executors(2, 1);

  @Override
  TestCluster cluster() {
    return CLUSTER;
  }
}
