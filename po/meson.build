if find_program('msgfmt', required: false).found()
  import('i18n').gettext('thence', preset: 'glib')
endif
