datadir = get_option('datadir')

install_data('thence.rng', install_dir: pkgdatadir)
install_subdir('declarations', install_dir: pkgdatadir)
install_data('thence.bash', rename: 'thence', install_dir: datadir / 'bash-completion/completions')

# The pages are made from --help, so the two cannot differ.
help2man = find_program('help2man')
commands = {
  '': 'run a graph of C and Fortran subroutines in parallel',
  'run': 'build a program if need be, and run it',
  'check': 'find the faults in a program',
  'build': 'compile a program',
  'describe': 'list the args of a program',
  'import': 'declare the routines of C, C++ or Fortran sources',
  'draw': 'draw the graph of a program to a file',
  'trace': 'summarise or export a trace',
  'pool': 'check, measure and emulate hosts',
  'predict': 'say how a recorded run would go on other hosts',
  'network': 'check and simulate networks of routers',
  'cache': 'measure or trim a cache of results',
  'replay': 'run a saved call again, under gdb',
}
pages = {}
foreach command, summary : commands
  pages += {('thence-' + command).strip('-'): [thence, command + ' --help', summary]}
endforeach
if has_editor
  pages += {'thence-editor': [thence_editor, '--help', 'draw, run and watch Thence programs']}
endif
foreach name, page : pages
  custom_target(
    output: name + '.1',
    input: 'manual.h2m',
    command: [
      'sh', '-c', '"$@" | sed "$0"', '/^.TH/s/THENCE[-A-Z]*/@0@/; /^.SH NAME/{n;s/^[^ ]*/@1@/}'.format(name.to_upper(), name),
      help2man, '--no-info', '--locale=C.UTF-8', '--version-string', meson.project_version(), '--source=Thence',
      '--include', '@INPUT@', '--help-option', page[1], '--name', page[2], page[0],
    ],
    capture: true,
    install: true,
    install_dir: get_option('mandir') / 'man1',
  )
endforeach

if has_editor
  install_data('org.thence.Editor.svg', install_dir: datadir / 'icons/hicolor/scalable/apps')
  install_data('org.thence.Editor.mime.xml', rename: 'org.thence.Editor.xml', install_dir: datadir / 'mime/packages')
  foreach name, kind : {'org.thence.Editor.desktop': ['desktop', 'applications'], 'org.thence.Editor.metainfo.xml': ['xml', 'metainfo']}
    i18n.merge_file(input: name + '.in', output: name, type: kind[0], po_dir: '../po', install: true, install_dir: datadir / kind[1])
  endforeach
endif
