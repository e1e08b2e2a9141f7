<?xml version="1.0" encoding="UTF-8"?>
<gresources>
  <gresource prefix="/org/thence/Editor">
    <file>canvas/menu.ui</file>
    <file>panels/code-view.ui</file>
    <file>pool/pool-page.ui</file>
    <file>run/run-page.ui</file>
    <file>run/transport.ui</file>
    <file>style.css</file>
    <file>welcome.ui</file>
    <file>window.ui</file>
    <file>workspace.ui</file>
    <file alias="gtk/help-overlay.ui">shortcuts.ui</file>
    <file alias="icons/scalable/apps/org.thence.Editor.svg">org.thence.Editor.svg</file>
  </gresource>
</gresources>
