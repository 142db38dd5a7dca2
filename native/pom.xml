<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>org.xccl</groupId>
    <artifactId>spark-xccl-parent</artifactId>
    <version>0.1.0-SNAPSHOT</version>
  </parent>

  <artifactId>spark-xccl-native</artifactId>
  <packaging>pom</packaging>
  <description>The JNI shim and the NCCL plugin, which the spark-xccl jar carries</description>

  <profiles>
    <profile>
      <id>unix</id>
      <activation>
        <os>
          <family>unix</family>
        </os>
      </activation>
      <build>
        <plugins>
          <plugin>
            <artifactId>maven-antrun-plugin</artifactId>
            <executions>
              <execution>
                <phase>compile</phase>
                <goals>
                  <goal>run</goal>
                </goals>
                <configuration>
                  <target>
                    <exec executable="sh" dir="${project.basedir}" failonerror="true">
                      <arg value="build"/>
                      <env key="JAVA_HOME" value="${java.home}"/>
                    </exec>
                    <exec executable="sh" dir="${project.basedir}" failonerror="true">
                      <arg value="peer/build"/>
                    </exec>
                  </target>
                </configuration>
              </execution>
              <execution>
                <id>test-doubles</id>
                <phase>test-compile</phase>
                <goals>
                  <goal>run</goal>
                </goals>
                <configuration>
                  <skip>${maven.test.skip}</skip>
                  <target>
                    <exec executable="sh" dir="${project.basedir}" failonerror="true">
                      <arg line="test/build target/test"/>
                    </exec>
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
