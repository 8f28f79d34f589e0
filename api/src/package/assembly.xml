<?xml version="1.0" encoding="UTF-8"?>
<assembly xmlns="http://maven.apache.org/ASSEMBLY/2.2.0">
  <id>package</id>
  <formats>
    <format>tar.gz</format>
  </formats>

  <files>
    <file>
      <source>${project.build.directory}/${project.build.finalName}.jar</source>
      <destName>sheaf.jar</destName>
    </file>
    <file>
      <source>src/package/bin/sheaf</source>
      <outputDirectory>bin</outputDirectory>
      <fileMode>0755</fileMode>
      <lineEnding>unix</lineEnding>
    </file>
  </files>

  <fileSets>
    <!-- "sheaf" is a link to bin/sheaf, so that the manual's ./sheaf works in the package too. -->
    <fileSet>
      <directory>src/package</directory>
      <outputDirectory/>
      <includes>
        <include>sheaf</include>
        <include>compose/.env</include>
      </includes>
    </fileSet>
    <fileSet>
      <directory>..</directory>
      <outputDirectory/>
      <includes>
        <include>README.md</include>
        <include>CHANGELOG.md</include>
        <include>compose/**</include>
        <include>docs/**</include>
        <include>examples/**</include>
        <!-- The manual links to these, to show what was measured and compared. -->
        <include>bench/src/main/java/**/DuckDb.java</include>
        <include>bench/src/main/java/**/Grammar.java</include>
        <include>bench/src/main/java/**/Query.java</include>
        <include>bench/src/main/resources/**</include>
      </includes>
      <excludes>
        <exclude>compose/.env</exclude>
        <exclude>compose/bin/**</exclude>
        <exclude>examples/*/target/**</exclude>
      </excludes>
    </fileSet>
    <fileSet>
      <directory>../compose/bin</directory>
      <outputDirectory>compose/bin</outputDirectory>
      <fileMode>0755</fileMode>
      <lineEnding>unix</lineEnding>
    </fileSet>
  </fileSets>

  <dependencySets>
    <dependencySet>
      <outputDirectory>lib</outputDirectory>
      <useProjectArtifact>false</useProjectArtifact>
    </dependencySet>
  </dependencySets>
</assembly>
