project(
  'thence',
  'c',
  version: '0.1.0',
  license: 'MIT',
  meson_version: '>= 1.0',
  default_options: ['c_std=gnu11', 'warning_level=2', 'buildtype=debugoptimized'],
)

cc = meson.get_compiler('c')
prefix = get_option('prefix')
pkglibexecdir = get_option('libexecdir') / 'thence'
pkgdatadir = get_option('datadir') / 'thence'
docdir = get_option('datadir') / 'doc/thence'

# The programs find the rest by relative paths, so that an installation can be moved.
foreach name, directory : {'LIBEXECDIR': pkglibexecdir, 'DATADIR': pkgdatadir, 'DOCDIR': docdir, 'SHAREDIR': get_option('localedir') / '..'}
  relative = run_command(
    'realpath', '--canonicalize-missing', '--no-symlinks',
    '--relative-to', prefix / get_option('bindir'), prefix / directory,
    check: true,
  )
  add_project_arguments('-DBINDIR_TO_@0@="@1@"'.format(name, relative.stdout().strip()), language: 'c')
endforeach

add_project_arguments(
  '-D_GNU_SOURCE',
  '-D_FILE_OFFSET_BITS=64',
  '-DGETTEXT_PACKAGE="thence"',
  '-DPACKAGE_VERSION="@0@"'.format(meson.project_version()),
  '-ffp-contract=off',
  cc.get_supported_arguments(
    '-fno-semantic-interposition',
    '-Wformat=2',
    '-Wmissing-prototypes',
    '-Wshadow',
    '-Wstrict-prototypes',
    '-Wvla',
    '-Wno-format-nonliteral',
    '-Wno-missing-field-initializers',
    '-Wno-unused-parameter',
  ),
  language: 'c',
)
if get_option('fuzz')
  add_project_arguments('-fsanitize=fuzzer-no-link', '-fno-sanitize-recover=all', language: 'c')
endif

glib = dependency('glib-2.0', version: '>= 2.74')
libm = cc.find_library('m')
pvm = cc.find_library('pvm3', has_headers: 'pvm3.h')

subdir('runtime')
subdir('src')

thence_host = executable('thence-host', host_sources, dependencies: protocol, install: true, install_dir: pkglibexecdir)
# What a host that has no Thence builds that from. It is packed afresh whenever that is linked afresh.
host_archive = custom_target(
  output: 'thence-host.tar.gz',
  command: [
    'tar', '--create', '--gzip', '--sort=name', '--mtime=@0', '--owner=0', '--group=0', '--file', '@OUTPUT@',
    '--directory', meson.current_source_dir() / 'runtime', 'host', 'link', 'protocol',
  ],
  depends: thence_host,
  install: true,
  install_dir: pkglibexecdir,
)
configure_file(input: 'src/hosts/thence-emulate', output: 'thence-emulate', copy: true, install_dir: pkglibexecdir)
foreach script : [
  'runtime/host/routines/runner.py',
  'src/hosts/python-probe.py',
  'src/import/python-import.py',
  'src/reuse/python-modules.py',
]
  configure_file(input: script, output: '@PLAINNAME@', copy: true, install_dir: pkglibexecdir)
endforeach

data_set_libraries = []
has_data_sets = true
foreach name : ['netcdf', 'hdf5', 'libzip']
  data_set_libraries += dependency(name, method: 'pkg-config', required: get_option('data-sets'), include_type: 'system')
  has_data_sets = has_data_sets and data_set_libraries[-1].found()
endforeach
if has_data_sets
  executable('thence-data-sets', data_set_sources, dependencies: [core, data_set_libraries], install: true, install_dir: pkglibexecdir)
endif

# Beside the programs is where they look for these until they are installed.
declarations = custom_target(output: 'declarations', command: ['ln', '-sfn', meson.current_source_dir() / 'data/declarations', '@OUTPUT@'])
thence = executable('thence', cli_sources, dependencies: core, link_depends: [host_archive, declarations], install: true)

editor_dependencies = []
has_editor = true
foreach name, version : {'libadwaita-1': '1.2', 'gtk4': '4.8', 'gtksourceview-5': '5.0', 'libgvc': '2.40', 'json-glib-1.0': '1.6', 'md4c': '0.4'}
  editor_dependencies += dependency(name, version: '>=' + version, required: get_option('editor'), include_type: 'system')
  has_editor = has_editor and editor_dependencies[-1].found()
endforeach
if has_editor
  subdir('ui')
  # Beside the editor is where it looks for them until it is installed.
  examples = custom_target(output: 'examples', command: ['ln', '-sfn', meson.current_source_dir() / 'examples', '@OUTPUT@'])
  manual = custom_target(output: 'docs', command: ['ln', '-sfn', meson.current_source_dir() / 'docs', '@OUTPUT@'])
  thence_editor = executable('thence-editor', 'ui/main.c', dependencies: editor, link_depends: [examples, manual], install: true)
  executable('bench-panning', 'benchmarks/editor/panning.c', dependencies: editor)
  executable('bench-scrubbing', 'benchmarks/editor/scrubbing.c', dependencies: editor)
  executable('bench-flooding', 'benchmarks/editor/flooding.c', dependencies: editor)
endif

python_directory = get_option('python-dir')
if python_directory == '' and import('python').find_installation(required: false).found()
  python_directory = import('python').find_installation().get_install_dir()
endif
if python_directory != ''
  install_data('python/thence/__init__.py', 'python/thence/py.typed', install_dir: python_directory / 'thence')
endif

install_subdir('examples', install_dir: pkgdatadir)
install_data('README.md', 'LICENSE', install_dir: docdir)
install_subdir('docs', install_dir: docdir)
# The manual's links lead to these.
install_symlink('data', pointing_to: '../../thence', install_dir: docdir)
install_symlink('examples', pointing_to: '../../thence/examples', install_dir: docdir)

subdir('po')
subdir('data')
if get_option('tests')
  subdir('tests')
endif
