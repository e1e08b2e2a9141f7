i18n = import('i18n')
i18n.gettext('thence', preset: 'glib', args: ['--add-location=file'])
