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

  <artifactId>spark-xccl-contract</artifactId>
  <description>The checks that every backend must pass</description>

  <properties>
    <checkout>${project.basedir}/../..</checkout>
  </properties>

  <dependencies>
    <dependency>
      <groupId>org.xccl</groupId>
      <artifactId>spark-xccl</artifactId>
    </dependency>
  </dependencies>

  <build>
    <plugins>
      <plugin>
        <artifactId>maven-surefire-plugin</artifactId>
        <configuration>
          <!-- Eight ranks in one JVM, each with a few copies of a 20 MiB buffer. -->
          <argLine>-Xmx2g</argLine>
        </configuration>
      </plugin>
    </plugins>
  </build>
</project>
