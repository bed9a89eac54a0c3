find_package(Boost 1.74 REQUIRED CONFIG)
find_package(fmt 9 REQUIRED)
find_package(Threads REQUIRED)
find_package(yaml-cpp REQUIRED)
if(NOT TARGET yaml-cpp::yaml-cpp)  # Before 0.8 it has no namespace.
  add_library(yaml-cpp::yaml-cpp ALIAS yaml-cpp)
endif()

# The SDK: what libkiln and the plugins both contain. It knows no loader, tuning or YAML.
add_library(kiln_sdk STATIC
  src/codegen/builder.cpp
  src/codegen/c_spelling.cpp
  src/codegen/divergence.cpp
  src/codegen/elementary/arcs.cpp
  src/codegen/elementary/exact.cpp
  src/codegen/elementary/exponential.cpp
  src/codegen/elementary/hyperbolic.cpp
  src/codegen/elementary/logarithm.cpp
  src/codegen/elementary/power.cpp
  src/codegen/elementary/series.cpp
  src/codegen/elementary/toolkit.cpp
  src/codegen/elementary/trigonometric.cpp
  src/codegen/expression.cpp
  src/codegen/fold.cpp
  src/codegen/lower.cpp
  src/codegen/number_values.cpp
  src/codegen/passes.cpp
  src/codegen/pointer.cpp
  src/codegen/print.cpp
  src/codegen/print_c.cpp
  src/codegen/print_ir.cpp
  src/codegen/print_ptx.cpp
  src/codegen/recording.cpp
  src/codegen/roles.cpp
  src/codegen/team.cpp
  src/codegen/value.cpp
  src/codegen/variable.cpp
  src/ops/cholesky/cores.cpp
  src/ops/cholesky/corner.cpp
  src/ops/cholesky/factor.cpp
  src/ops/cholesky/frame.cpp
  src/ops/cholesky/residual.cpp
  src/ops/cholesky/serial.cpp
  src/ops/cholesky/shelf.cpp
  src/ops/cholesky/solver.cpp
  src/ops/cholesky/squares.cpp
  src/ops/cholesky/task.cpp
  src/ops/cholesky/tiled.cpp
  src/ops/cholesky/tiling.cpp
  src/ops/cholesky/vectors.cpp
  src/ops/cholesky/workbench.cpp
  src/ops/element/arithmetic.cpp
  src/ops/element/graph.cpp
  src/ops/element/reference.cpp
  src/ops/element/simplify.cpp
  src/ops/element/structure.cpp
  src/ops/element/structure/block.cpp
  src/ops/element/structure/form.cpp
  src/ops/element/structure/kronecker.cpp
  src/ops/element/structure/lines.cpp
  src/ops/element/structure/search.cpp
  src/ops/element/structure/sums.cpp
  src/ops/element/structure/unstack.cpp
  src/ops/grid.cpp
  src/ops/matmul/cluster.cpp
  src/ops/matmul/frame.cpp
  src/ops/matmul/gather_tables.cpp
  src/ops/matmul/looped.cpp
  src/ops/matmul/looped_tables.cpp
  src/ops/matmul/panel/accumulators.cpp
  src/ops/matmul/panel/async_feed.cpp
  src/ops/matmul/panel/direct.cpp
  src/ops/matmul/panel/feed.cpp
  src/ops/matmul/panel/generator.cpp
  src/ops/matmul/panel/kernel.cpp
  src/ops/matmul/panel/model.cpp
  src/ops/matmul/panel/schedule.cpp
  src/ops/matmul/panel/tiling.cpp
  src/ops/matmul/product.cpp
  src/ops/matmul/reference.cpp
  src/ops/matmul/slab_gather.cpp
  src/ops/matmul/slab_unrolled.cpp
  src/ops/matmul/split_k.cpp
  src/ops/matmul/split_rows.cpp
  src/ops/matmul/stream.cpp
  src/ops/matmul/unrolled.cpp
  src/ops/parameters.cpp
  src/ops/reduce/families.cpp
  src/ops/reduce/formula.cpp
  src/ops/reduce/frame.cpp
  src/ops/reduce/passes.cpp
  src/ops/reduce/reference.cpp
  src/ops/reduce/resizing.cpp
  src/ops/reduce/strided.cpp
  src/runtime/backend.cpp
  src/runtime/environment.cpp
  src/runtime/shared_llvm.cpp
  src/runtime/vendor_library.cpp
  src/staged_file.cpp
  src/suggest.cpp
  src/tiles/lattice.cpp
  src/tiles/slab.cpp
  src/tiles/stages.cpp
  src/tiles/view.cpp)
add_library(kiln::sdk ALIAS kiln_sdk)
kiln_set_defaults(kiln_sdk)
target_include_directories(kiln_sdk PUBLIC
  $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>
  $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/src>)
target_link_libraries(kiln_sdk PUBLIC fmt::fmt ${CMAKE_DL_LIBS})

add_library(kiln SHARED
  src/builder/compile.cpp
  src/builder/term.cpp
  src/c_api/arrays.cpp
  src/c_api/boundary.cpp
  src/c_api/devices.cpp
  src/c_api/functions.cpp
  src/c_api/handles.cpp
  src/c_api/kernels.cpp
  src/c_api/matrices.cpp
  src/c_api/plans.cpp
  src/ops/cholesky/operation.cpp
  src/ops/cholesky/scratch.cpp
  src/ops/cholesky/views.cpp
  src/ops/element/compiler/arrangement.cpp
  src/ops/element/compiler/assembly.cpp
  src/ops/element/compiler/blueprint.cpp
  src/ops/element/compiler/bundles.cpp
  src/ops/element/compiler/core_products.cpp
  src/ops/element/compiler/cores.cpp
  src/ops/element/compiler/costs.cpp
  src/ops/element/compiler/generator.cpp
  src/ops/element/compiler/halves.cpp
  src/ops/element/compiler/kernel.cpp
  src/ops/element/compiler/line_products.cpp
  src/ops/element/compiler/lookahead.cpp
  src/ops/element/compiler/notes.cpp
  src/ops/element/compiler/options.cpp
  src/ops/element/compiler/padding.cpp
  src/ops/element/compiler/places.cpp
  src/ops/element/compiler/pointwise.cpp
  src/ops/element/compiler/schedule.cpp
  src/ops/element/compiler/seating.cpp
  src/ops/element/compiler/slices.cpp
  src/ops/element/compiler/steps.cpp
  src/ops/element/compiler/storage.cpp
  src/ops/element/compiler/strand.cpp
  src/ops/element/compiler/tables.cpp
  src/ops/element/compiler/trays.cpp
  src/ops/element/compiler/weights.cpp
  src/ops/element/operation.cpp
  src/ops/element/scratch.cpp
  src/ops/element/task.cpp
  src/ops/matmul/factored.cpp
  src/ops/matmul/operation.cpp
  src/ops/matmul/problem.cpp
  src/ops/matmul/scratch.cpp
  src/ops/matmul/views.cpp
  src/ops/portable.cpp
  src/ops/reduce/operation.cpp
  src/ops/reduce/problem.cpp
  src/ops/reduce/scratch.cpp
  src/ops/reduce/term.cpp
  src/ops/reduce/traced_term.cpp
  src/ops/reduce/views.cpp
  src/plans/compile.cpp
  src/plans/generate.cpp
  src/plans/launch_cost.cpp
  src/plans/operator.cpp
  src/plans/plan.cpp
  src/plans/rates.cpp
  src/plans/runs.cpp
  src/plans/signature.cpp
  src/runtime/arguments.cpp
  src/runtime/buffer.cpp
  src/runtime/capture.cpp
  src/runtime/config_checks.cpp
  src/runtime/device.cpp
  src/runtime/discovery.cpp
  src/runtime/host_signals.cpp
  src/runtime/kernel.cpp
  src/runtime/launch.cpp
  src/runtime/matrix_batch.cpp
  src/runtime/plugin.cpp
  src/runtime/region.cpp
  src/runtime/restriction.cpp
  src/runtime/signatures.cpp
  src/runtime/stream.cpp
  src/runtime/submit.cpp
  src/runtime/view.cpp
  src/tracer/derivatives.cpp
  src/tracer/field.cpp
  src/tracer/graph_builder.cpp
  src/tracer/kron.cpp
  src/tracer/linearisation.cpp
  src/tracer/replay.cpp
  src/tracer/scatter.cpp
  src/tracer/slopes.cpp
  src/tracer/text_reader.cpp
  src/tracer/text_writer.cpp
  src/tracer/tracer.cpp
  src/tuning/binary_cache.cpp
  src/tuning/cache.cpp
  src/tuning/catalog.cpp
  src/tuning/config.cpp
  src/tuning/contender.cpp
  src/tuning/eviction.cpp
  src/tuning/explanation.cpp
  src/tuning/files.cpp
  src/tuning/parallel.cpp
  src/tuning/planner.cpp
  src/tuning/program.cpp
  src/tuning/scratch.cpp
  src/tuning/store.cpp
  src/tuning/timer.cpp
  src/tuning/tuner.cpp
  src/tuning/variant.cpp
  src/tuning/yaml_documents.cpp)
add_library(kiln::kiln ALIAS kiln)
kiln_set_defaults(kiln)
kiln_embed_configs(${PROJECT_SOURCE_DIR}/configs/portable
                   ${CMAKE_CURRENT_BINARY_DIR}/generated/portable_configs.inc)
target_include_directories(kiln PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>
  PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/generated)
target_compile_definitions(kiln PRIVATE BOOST_DLL_USE_STD_FS KILN_VERSION="${PROJECT_VERSION}")
target_link_libraries(kiln PRIVATE
  kiln::sdk Boost::headers yaml-cpp::yaml-cpp Threads::Threads)
# It stays loaded, as its plugins do.
target_link_options(kiln PRIVATE LINKER:--no-undefined LINKER:-z,nodelete
  LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/libkiln.map)
# A feature release may change the layout of any type, so an old binary must not find it.
set_target_properties(kiln PROPERTIES LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/libkiln.map
  VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})

# What a program links to write kernels of its own. It brings libkiln with it.
add_library(kiln_builder STATIC src/builder/compile.cpp src/builder/term.cpp)
add_library(kiln::builder ALIAS kiln_builder)
kiln_set_defaults(kiln_builder)
target_link_libraries(kiln_builder PUBLIC kiln::kiln PRIVATE kiln::sdk)
