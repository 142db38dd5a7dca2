<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>org.xccl</groupId>
    <artifactId>spark-xccl-parent</artifactId>
    <version>0.1.0-SNAPSHOT</version>
    <relativePath>../../pom.xml</relativePath>
  </parent>

  <artifactId>spark-xccl-gpu</artifactId>
  <description>The program behind integration-tests/gpu/gpu-check, and the tests of the GPU path and of plugins</description>

  <properties>
    <checkout>${project.basedir}/../..</checkout>
  </properties>

  <dependencies>
    <dependency>
      <groupId>org.xccl</groupId>
      <artifactId>spark-xccl</artifactId>
    </dependency>
    <dependency>
      <groupId>org.xccl</groupId>
      <artifactId>spark-xccl-contract</artifactId>
      <version>${project.version}</version>
    </dependency>
    <dependency>
      <groupId>org.apache.spark</groupId>
      <artifactId>spark-core_${scala.binary.version}</artifactId>
    </dependency>
    <!-- javac needs Dataset to choose among SparkXccl's overloads. gpu-check runs without it. -->
    <dependency>
      <groupId>org.apache.spark</groupId>
      <artifactId>spark-mllib_${scala.binary.version}</artifactId>
      <scope>provided</scope>
    </dependency>
    <dependency>
      <groupId>org.xccl</groupId>
      <artifactId>spark-xccl-examples</artifactId>
      <version>${project.version}</version>
      <scope>test</scope>
    </dependency>
  </dependencies>

  <build>
    <plugins>
      <plugin>
        <artifactId>maven-surefire-plugin</artifactId>
        <configuration>
          <!-- The test JVM and all that it starts find the doubles before any real driver. -->
          <environmentVariables>
            <LD_LIBRARY_PATH>${checkout}/native/target/test/doubles:${env.LD_LIBRARY_PATH}</LD_LIBRARY_PATH>
            <PATH>${checkout}/native/target/test/doubles:${env.PATH}</PATH>
            <XCCL_DOUBLE_DIR>${project.build.directory}/doubles</XCCL_DOUBLE_DIR>
            <XCCL_DOUBLE_KERNELS>${checkout}/native/target/test/doubles/libkernels.so</XCCL_DOUBLE_KERNELS>
            <XCCL_DOUBLE_NCCL>${env.XCCL_NCCL_PREFIX}/newest/lib/libnccl.so.2</XCCL_DOUBLE_NCCL>
            <!-- NCCL stays on loopback, opens no fixed port, and joins GPUs as if over PCIe. -->
            <NCCL_SOCKET_IFNAME>lo</NCCL_SOCKET_IFNAME>
            <NCCL_IB_DISABLE>1</NCCL_IB_DISABLE>
            <NCCL_RAS_ENABLE>0</NCCL_RAS_ENABLE>
            <NCCL_P2P_LEVEL>SYS</NCCL_P2P_LEVEL>
          </environmentVariables>
          <excludedEnvironmentVariables>CUDA_VISIBLE_DEVICES,XCCL_NCCL_LIBRARY</excludedEnvironmentVariables>
          <systemPropertyVariables>
            <log4j2.configurationFile>${checkout}/integration-tests/conf/quiet-log4j2.properties</log4j2.configurationFile>
          </systemPropertyVariables>
        </configuration>
        <executions>
          <execution>
            <id>oldest-nccl</id>
            <phase>integration-test</phase>
            <goals>
              <goal>test</goal>
            </goals>
            <configuration>
              <groups>each-nccl</groups>
              <reportNameSuffix>oldest-nccl</reportNameSuffix>
              <environmentVariables>
                <XCCL_DOUBLE_NCCL>${env.XCCL_NCCL_PREFIX}/oldest/lib/libnccl.so.2</XCCL_DOUBLE_NCCL>
              </environmentVariables>
            </configuration>
          </execution>
        </executions>
      </plugin>
    </plugins>
  </build>
</project>
