runtime_include = include_directories('.')

protocol_sources = files(
  'protocol/heap.c',
  'protocol/link-pvm.c',
  'protocol/link-socket.c',
  'protocol/promptness.c',
  'protocol/reduce.c',
  'protocol/strided.c',
  'protocol/types.c',
  'protocol/wire.c',
)

# The protocol and the host need only libc and libpvm3.
protocol_library = static_library(
  'protocol',
  protocol_sources,
  dependencies: pvm,
)
protocol = declare_dependency(
  link_with: protocol_library,
  include_directories: runtime_include,
  dependencies: [pvm, dependency('threads'), dependency('dl')],
)

host_sources = files(
  'host/agent.c',
  'host/arena.c',
  'host/board.c',
  'host/cores.c',
  'host/crew.c',
  'host/executor.c',
  'host/gate.c',
  'host/keeper.c',
  'host/knock.c',
  'host/main.c',
  'host/orders.c',
  'host/piece-table.c',
  'host/prober.c',
  'host/receiving.c',
  'host/seating.c',
  'host/sending.c',
  'host/store.c',
  'host/worker.c',
)

coordinator_library = static_library(
  'coordinator',
  files(
    'coordinator/array.c',
    'coordinator/bids.c',
    'coordinator/box-tree.c',
    'coordinator/box.c',
    'coordinator/calls.c',
    'coordinator/chores.c',
    'coordinator/control.c',
    'coordinator/costs.c',
    'coordinator/dispatch.c',
    'coordinator/error.c',
    'coordinator/evaluate.c',
    'coordinator/event.c',
    'coordinator/lineage.c',
    'coordinator/nodes.c',
    'coordinator/orders.c',
    'coordinator/pages.c',
    'coordinator/piece.c',
    'coordinator/placement.c',
    'coordinator/plan.c',
    'coordinator/races.c',
    'coordinator/ranking.c',
    'coordinator/recycler.c',
    'coordinator/reports.c',
    'coordinator/run.c',
    'coordinator/scope.c',
    'coordinator/sections.c',
    'coordinator/supply.c',
    'coordinator/task.c',
    'coordinator/trace-writer.c',
    'coordinator/tracer.c',
    'coordinator/unfold.c',
    'coordinator/value.c',
    'coordinator/variable.c',
  ),
  dependencies: [protocol, glib, libm],
)
coordinator = declare_dependency(link_with: coordinator_library, dependencies: [protocol, glib, libm])
