chart_sources = files()
