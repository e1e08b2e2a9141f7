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

random_programs = files(
  'random/declare.c',
  'random/generate.c',
  'random/interpret.c',
  'random/routines.c',
  'random/sample.c',
  'random/write.c',
)

# Each test program, with what it needs beside test-NAME.c.
tests = {
  'acceptance': [],
  'architectures': [],
  'arrays': [],
  'build': [],
  'bundles': files('ordeal.c'),
  'calling': [],
  'chaos': files('ordeal.c') + random_programs,
  'check': [],
  'checkpoints': files('ordeal.c'),
  'cli': [],
  'communication': [],
  'debugging': [],
  'editing': [],
  'examples': [],
  'faults': files('ordeal.c'),
  'files': [],
  'flits': [],
  'flows': random_programs,
  'graphs': [],
  'language': [],
  'large-data': [],
  'layouts': files('existing-code.c'),
  'limits': [],
  'mixed': [],
  'model': [],
  'needs': [],
  'network': [],
  'own-code': [],
  'passing': files('existing-code.c'),
  'placement': [],
  'pools': [],
  'predict': [],
  'probes': random_programs,
  'processes': files('ordeal.c'),
  'projects': files('existing-code.c'),
  'python': [],
  'random': random_programs,
  'remote': files('lab.c', 'ordeal.c'),
  'reuse': [],
  'scheduling': [],
  'scripts': [],
  'shared-state': [],
  'slurm': files('lab.c', 'ordeal.c'),
  'ssh': files('lab.c', 'ordeal.c'),
  'stale-builds': [],
  'stale-results': random_programs,
  'static-args': files('existing-code.c'),
  'stored': [],
  'structures': files('../runtime/host/shared/arena.c', '../runtime/host/shared/resource-limits.c', '../runtime/host/agent/piece-table.c', '../runtime/host/shared/store.c'),
  'tables': [],
  'trace': [],
  'values': [],
}

editor_tests = {}
if has_editor
  foreach name : ['charts', 'code', 'conflicts', 'data-views', 'drawing', 'editor', 'ports', 'watch', 'gestures', 'lab-page', 'pool-page', 'views', 'welcome', 'workflows']
    editor_tests += {name: files('screen.c')}
  endforeach
  # The tests are the editor, so they need its companions beside them.
  foreach name : ['thence', 'examples', 'docs', 'declarations', 'python-import.py', 'thence-data-sets']
    custom_target(output: name, command: ['ln', '-sfn', meson.project_build_root() / name, '@OUTPUT@'], build_by_default: true)
  endforeach
endif

# These mostly run whole programs over code that other tests reach too, so CI spares them the sanitizers.
end_to_end = [
  'acceptance', 'architectures', 'build', 'calling', 'communication', 'debugging', 'drawing', 'editing', 'editor',
  'examples', 'language', 'layouts', 'own-code', 'passing', 'pool-page', 'pools', 'probes', 'processes', 'projects',
  'remote', 'scheduling', 'shared-state', 'slurm', 'stale-builds', 'stale-results', 'static-args', 'views', 'watch',
  'welcome', 'workflows',
]
# These start first, so that no core is idle at the end.
longest = ['bundles', 'editor', 'faults', 'remote', 'slurm', 'ssh', 'watch', 'welcome']

foreach name, sources : tests + editor_tests
  test(
    name,
    executable(
      'test-' + name,
      'test-@0@.c'.format(name),
      sources,
      dependencies: [support, name in editor_tests ? [editor, dependency('x11')] : dependency('libxml-2.0')],
    ),
    depends: [thence, thence_host],
    suite: name in end_to_end ? 'end-to-end' : [],
    priority: name in longest ? 1 : 0,
    protocol: 'tap',
    timeout: 600,
  )
endforeach

if has_editor and get_option('b_sanitize') == 'none'
  test('shipping', find_program('shipping'), args: meson.project_build_root(), priority: 1, protocol: 'tap', timeout: 600)
endif

subdir('fuzz')
