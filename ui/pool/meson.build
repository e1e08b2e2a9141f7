pool_sources = files(
  'cost-grid.c',
  'host-form.c',
  'host-list.c',
  'pool-command.c',
  'map-view.c',
  'pool-page.c',
  'table.c',
  'verdict.c',
)
