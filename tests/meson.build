json_glib = dependency('json-glib-1.0')

test_arguments = [
  '-DSOURCE_DIR="@0@"'.format(meson.project_source_root()),
  '-DBUILD_DIR="@0@"'.format(meson.project_build_root()),
]
support = declare_dependency(
  link_with: static_library('support', 'support.c', c_args: test_arguments, dependencies: json_glib),
  compile_args: test_arguments,
  dependencies: [json_glib, core],
)

# Each test program, with what it needs beside test-NAME.c.
tests = {
  'acceptance': [],
  'arrays': [],
  'build': [],
  'check': [],
  'cli': [],
  'examples': [],
  'language': [],
  'model': [],
  'processes': [],
  'random': files('random/generate.c', 'random/interpret.c', 'random/routines.c', 'random/write.c'),
  'scheduling': [],
  'structures': files('../runtime/host/piece-table.c'),
}

foreach name, sources : tests
  test(
    name,
    executable('test-' + name, 'test-@0@.c'.format(name), sources, dependencies: [support, dependency('libxml-2.0')]),
    depends: [thence, thence_host],
    protocol: 'tap',
    timeout: 600,
  )
endforeach
