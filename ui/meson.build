gnome = import('gnome')

resources = gnome.compile_resources('resources', 'editor.gresource.xml', source_dir: ['.', '../data'])

subdir('canvas')
subdir('charts')
subdir('pool')
subdir('views')

# Linked whole, so that the resources register themselves.
editor_library = static_library(
  'editor',
  files(
    'application.c',
    'drawing.c',
    'examples.c',
    'manual/manual.c',
    'manual/markdown.c',
    'panels/code-view.c',
    'panels/completion.c',
    'panels/conflict-bar.c',
    'panels/fields.c',
    'panels/form-arguments.c',
    'panels/form-declarations.c',
    'panels/form-steps.c',
    'panels/form.c',
    'panels/inspector.c',
    'panels/outline.c',
    'panels/panel.c',
    'panels/problems.c',
    'panels/widgets.c',
    'predict/curve.c',
    'predict/forecast.c',
    'predict/what-if.c',
    'project/work-dir.c',
    'project/project-definitions.c',
    'project/project-files.c',
    'project/project-launch.c',
    'project/project-moving.c',
    'project/project-pool.c',
    'project/project-sources.c',
    'project/project-watch.c',
    'project/project.c',
    'project/recovery.c',
    'project/script-buffer.c',
    'project/source-buffer.c',
    'project/watched-file.c',
    'run/child.c',
    'run/follower.c',
    'run/inputs.c',
    'run/panes.c',
    'run/player.c',
    'run/remarks.c',
    'run/reuse-button.c',
    'run/run-page.c',
    'run/run-state.c',
    'run/transport.c',
    'watch/watch.c',
    'welcome.c',
    'window-files.c',
    'window-graphs.c',
    'window-import.c',
    'window-presenting.c',
    'window-run.c',
    'window.c',
    'workspace.c',
  ),
  canvas_sources,
  chart_sources,
  pool_sources,
  view_sources,
  resources,
  dependencies: [core, editor_dependencies],
)
editor = declare_dependency(
  link_whole: editor_library,
  include_directories: include_directories('.'),
  dependencies: [core, editor_dependencies],
)
