fuzz_sources = files(
  'arrays.c',
  'expressions.c',
  'heap-store.c',
  'hostfiles.c',
  'orders.c',
  'reports.c',
  'script.c',
  'streams.c',
  'targets.c',
  'traces.c',
)
# As an archive, the host gives up only what is missing: not its main(), nor what heap-store.c replaces.
fuzz_host = static_library('host', objects: thence_host.extract_all_objects(recursive: false))
fuzz_targets = declare_dependency(sources: fuzz_sources, link_with: fuzz_host, dependencies: core)

if get_option('fuzz')
  executable('fuzz', 'libfuzzer.c', dependencies: fuzz_targets, link_args: '-fsanitize=fuzzer')
else
  # This is only so that it is compiled and linted.
  static_library('libfuzzer', 'libfuzzer.c', dependencies: glib)
  test(
    'fuzz',
    executable('test-fuzz', 'replay.c', c_args: test_arguments, dependencies: fuzz_targets),
    protocol: 'tap',
  )
endif
