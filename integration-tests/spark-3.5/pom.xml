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

  <artifactId>spark-xccl-integration-tests-3.5</artifactId>
  <description>The same compiled tests and the same jar, on Spark 3.5 with Scala 2.12</description>

  <properties>
    <spark.version>3.5.10</spark.version>
    <scala.binary.version>2.12</scala.binary.version>
    <spark.java.home>${env.JAVA17_HOME}</spark.java.home>
    <jackson.version>2.15.2</jackson.version>
    <excludedGroups>spark-4,slow</excludedGroups>
    <checkout>${project.basedir}/../..</checkout>
    <integration.classes>${project.basedir}/../spark/target/test-classes</integration.classes>
  </properties>

  <dependencies>
    <dependency>
      <groupId>org.xccl</groupId>
      <artifactId>spark-xccl</artifactId>
    </dependency>
    <dependency>
      <groupId>org.apache.spark</groupId>
      <artifactId>spark-core_${scala.binary.version}</artifactId>
    </dependency>
    <dependency>
      <groupId>org.apache.spark</groupId>
      <artifactId>spark-mllib_${scala.binary.version}</artifactId>
    </dependency>
    <!-- Only orders the build. -->
    <dependency>
      <groupId>org.xccl</groupId>
      <artifactId>spark-xccl-integration-tests</artifactId>
      <version>${project.version}</version>
      <type>pom</type>
      <exclusions>
        <exclusion>
          <groupId>org.apache.spark</groupId>
          <artifactId>*</artifactId>
        </exclusion>
      </exclusions>
    </dependency>
  </dependencies>

  <build>
    <plugins>
      <plugin>
        <artifactId>maven-jar-plugin</artifactId>
        <configuration>
          <skipIfEmpty>true</skipIfEmpty>
        </configuration>
      </plugin>
    </plugins>
  </build>

  <profiles>
    <!-- The slow tests always run on Spark 4. This runs them on 3.5 too. -->
    <profile>
      <id>slow</id>
      <activation>
        <property>
          <name>env.XCCL_SLOW</name>
        </property>
      </activation>
      <properties>
        <excludedGroups>spark-4</excludedGroups>
      </properties>
    </profile>
    <profile>
      <id>no-java-17</id>
      <activation>
        <property>
          <name>!env.JAVA17_HOME</name>
        </property>
      </activation>
      <properties>
        <skipTests>true</skipTests>
      </properties>
      <build>
        <plugins>
          <plugin>
            <artifactId>maven-antrun-plugin</artifactId>
            <executions>
              <execution>
                <id>explain</id>
                <phase>test</phase>
                <goals>
                  <goal>run</goal>
                </goals>
                <configuration>
                  <target>
                    <echo level="warning">The tests on Spark 3.5 are skipped. It needs Java 17: set JAVA17_HOME.</echo>
                  </target>
                </configuration>
              </execution>
            </executions>
          </plugin>
        </plugins>
      </build>
    </profile>
  </profiles>
</project>
