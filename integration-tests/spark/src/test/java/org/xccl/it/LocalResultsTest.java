package org.xccl.it;

import org.junit.jupiter.api.extension.RegisterExtension;

final class LocalResultsTest extends ResultContract {
  @RegisterExtension static final TestCluster CLUSTER = TestCluster.local(2);

  @Override
  TestCluster cluster() {
    return CLUSTER;
  }
}
