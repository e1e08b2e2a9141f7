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

# `thence` finds `thence-host` by a relative path, so that an installation can be moved.
bindir_to_libexecdir = run_command(
  'realpath', '--canonicalize-missing', '--no-symlinks',
  '--relative-to', prefix / get_option('bindir'), prefix / pkglibexecdir,
  check: true,
).stdout().strip()

add_project_arguments(
  '-D_GNU_SOURCE',
  '-D_FILE_OFFSET_BITS=64',
  '-DGETTEXT_PACKAGE="thence"',
  '-DPACKAGE_VERSION="@0@"'.format(meson.project_version()),
  '-DLOCALEDIR="@0@"'.format(prefix / get_option('localedir')),
  '-DBINDIR_TO_LIBEXECDIR="@0@"'.format(bindir_to_libexecdir),
  '-ffp-contract=off',
  cc.get_supported_arguments(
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

glib = dependency('glib-2.0', version: '>= 2.74')
libm = cc.find_library('m')
pvm = cc.find_library('pvm3', has_headers: 'pvm3.h')

subdir('runtime')
subdir('src')

thence_host = executable('thence-host', host_sources, dependencies: protocol, install: true, install_dir: pkglibexecdir)
thence = executable('thence', cli_sources, dependencies: core, install: true)

install_data('data/thence.rng', install_dir: pkgdatadir)
install_subdir('examples', install_dir: pkgdatadir)

subdir('po')
if get_option('tests')
  subdir('tests')
endif
