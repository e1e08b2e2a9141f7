<?xml version="1.0" encoding="UTF-8"?>
<mime-info xmlns="http://www.freedesktop.org/standards/shared-mime-info">
  <mime-type type="application/x-thence">
    <comment>Thence program</comment>
    <comment xml:lang="de">Thence-Programm</comment>
    <sub-class-of type="application/xml"/>
    <icon name="org.thence.Editor"/>
    <glob pattern="*.thence"/>
  </mime-type>
  <!-- Other tools use the last two suffixes as well, so the contents decide. -->
  <mime-type type="application/x-thence-pool">
    <comment>Thence pool</comment>
    <comment xml:lang="de">Thence-Pool</comment>
    <sub-class-of type="application/xml"/>
    <magic priority="60">
      <match type="string" offset="0:256" value="&lt;pool version="/>
    </magic>
    <glob pattern="*.pool" weight="40"/>
  </mime-type>
  <mime-type type="application/x-thence-trace">
    <comment>Thence trace</comment>
    <comment xml:lang="de">Thence-Aufzeichnung</comment>
    <icon name="org.thence.Editor"/>
    <magic>
      <match type="string" offset="0" value="\x89thence trace"/>
    </magic>
    <glob pattern="*.trace" weight="40"/>
  </mime-type>
</mime-info>
