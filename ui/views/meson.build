view_sources = files(
  'analysis-view.c',
  'bars.c',
  'comparison-view.c',
  'console-view.c',
  'easel.c',
  'halts-view.c',
  'live-graph.c',
  'parts.c',
  'results-view.c',
  'sheet.c',
)
