pool_sources = files(
  'cost-grid.c',
  'host-form.c',
  'host-list.c',
  'inquiry.c',
  'map-view.c',
  'pool-page.c',
  'table.c',
  'verdict.c',
)
