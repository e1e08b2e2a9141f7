view_sources = files()
