// A user's program, which calls all of the C++ API. It empties its cache, so it makes its own.
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <sstream>
#include <unordered_set>

#include "check.hpp"

namespace {

using kiln::DType;
using kiln::Status;
using Doubles = std::vector<double>;
using Floats = std::vector<float>;

static_assert(kiln::size_of(DType::bf16) == sizeof(kiln::BFloat16{.bits = 0}));
static_assert(kiln::dtype_of<kiln::Float16> == DType::f16 && name_of(DType::i32) == "i32");
static_assert(name_of(kiln::Reduction::max_abs) == "max-abs");
static_assert(input_count(kiln::Reduction::dot) == 2);
static_assert(kiln::Operator::max_size >= 4096 && kiln::Matmul::max_terms >= 8);
static_assert(kiln::Matmul::max_columns >= 2'147'483'647);
static_assert(kiln::Cholesky::max_order >= 512 && kiln::Cholesky::max_right_hand_sides >= 65'536);
static_assert(kiln::Cholesky::max_batch >= 2'147'483'647);

kiln::Device open_example() {
  const std::vector<kiln::BackendInfo> all = kiln::backends();
  const auto found = std::ranges::find(all, "example", &kiln::BackendInfo::name);
  check(found != all.end() && found->path.ends_with(".so") && found->unavailable.empty());
  check(fails_with(Status::unavailable, [] { kiln::open("absent"); }));
  check(!kiln::open().info().name.empty());

  const kiln::Device device = kiln::open("example:0", DType::f64);
  const kiln::DeviceInfo& info = device.info();
  check(info.backend == "example" && info.index == 0 && info.name == found->devices.at(0).name);
  check(info.architecture == "host" && info.driver == "example");
  check(info.is_cpu && info.has_f64 && info.memory_bytes > 0);
  return device;
}

void views(const kiln::Device& device) {
  const kiln::Buffer whole = device.allocate(256), part = whole.slice(64, 96);
  check(part.native() == whole.native() && part.offset() == whole.offset() + 64);
  const kiln::Matrix matrix(part, DType::f32, 4, 2, 6);
  check(matrix.buffer().size() == 96 && matrix.dtype() == DType::f32);
  check(matrix.rows() == 4 && matrix.columns() == 2 && matrix.ld() == 6);

  const kiln::Stream stream = device.create_stream();
  stream.upload<float>(matrix, Floats{1, 2, 3, 4, 5, 6, 7, 8});
  check(stream.download<float>(matrix.slice_rows(1, 2).slice_columns(1, 1)) == Floats{4, 6});
  for (const kiln::MatrixBatch& batch :
       {kiln::MatrixBatch(matrix, 2, 2), kiln::MatrixBatch(part, DType::f32, 2, 2, 2, 6, 12)}) {
    check(batch.count() == 2 && batch.rows() == 2 && batch.columns() == 2);
    check(batch.ld() == 6 && batch.stride() == 12 && batch.dtype() == DType::f32);
    check(batch.buffer().offset() == part.offset());
    check(stream.download<float>(batch.at(1)) == Floats{5, 6, 7, 8});
  }
  // This backend cannot borrow memory.
  const float host = 0;
  check(fails_with(Status::unsupported, [&] { device.borrow(&host, 1, 1, 1); }));
}

template <class Plan>
void check_measurement(const Plan& plan, std::int64_t size) {
  const kiln::Measurement measured = plan.measure();
  check(measured.size == size && measured.seconds > 0 && measured.spread >= 0);
  check(measured.error <= 1 && measured.bytes > 0 && !plan.explain().variant.empty());
}

void check_tuned(const kiln::Explanation& explanation) {
  check(explanation.origin == kiln::Explanation::Origin::tuned);
  check(explanation.fallback != explanation.variant && name_of(explanation.origin) == "tuned");
  const auto chosen =
      std::ranges::find(explanation.trials, kiln::Trial::Outcome::chosen, &kiln::Trial::outcome);
  check(chosen != explanation.trials.end() && name_of(chosen->outcome) == "chosen");
  check(chosen->variant == explanation.variant && chosen->reason.empty() && chosen->seconds > 0);
  const kiln::Resources& used = chosen->resources;
  for (const auto figure : {used.registers, used.spill_bytes, used.shared_bytes, used.local_bytes})
    check(figure.value_or(0) >= 0);
  std::ostringstream text;
  text << explanation << used;
  check(text.str().find(explanation.variant) != std::string::npos);
}

void matmul(const kiln::Device& device) {
  const kiln::Operator a(2, 3, Doubles{1, 0, 2, 0, -3, 0.5}.data(), 3);
  const kiln::Operator a2(2, 1, {{.row = 1, .column = 0, .value = -1}, {0, 0, 4}});
  check(a2.rows() == 2 && a2.columns() == 1 && a2.entries().front().value == 4);
  check(kiln::Operator(1, 2, Floats{0, 7}.data(), 2).entries().size() == 1);

  const kiln::Matmul sum{.a = {a, a2}, .dtype = DType::f32, .alpha = 2, .beta = 0.5, .columns = 64};
  const kiln::MatmulPlan plan = device.plan(sum, {.tune = kiln::Tune::cached, .alignment = 128});
  check_tuned(plan.explain());
  check_measurement(plan, 64);
  check(device.plan(sum).explain().origin == kiln::Explanation::Origin::stored);
  const kiln::PlanOptions pin{.tune = kiln::Tune::model, .variant = plan.explain().variant};
  check(device.plan(sum, pin).explain().origin == kiln::Explanation::Origin::pinned);

  const kiln::Stream stream = device.create_stream();
  const std::vector b{uploaded(device, 3, Floats{1, 2, 3, 4, 5, 6}),
                      uploaded(device, 1, Floats{1, -1})};
  const kiln::Matrix c = uploaded(device, 2, Floats{10, 20, 30, 40});
  const kiln::Matrix other = device.allocate(DType::f32, 2, 2);
  stream.copy(other, c);
  const kiln::Launch launch = plan.bind(b, c);
  stream.launch(launch);
  stream.launch(device.create_graph(std::vector{launch.rebind(b[0], b[1], other)}));
  stream.synchronize();
  for (const kiln::Matrix& result : {c, other})
    check(stream.download<float>(result) == Floats{35, 30, 0, 4});
  check(fails_with(Status::invalid_argument, [&] { plan.bind(b[0], c); }));
}

void reduce(const kiln::Device& device) {
  const kiln::Stream stream = device.create_stream();
  const kiln::Matrix x = uploaded(device, 2, Doubles{1, -4, 2, 6});
  const kiln::Matrix ones = uploaded(device, 2, Doubles(4, 1));
  kiln::Reduce problem{
      .op = kiln::Reduction::sum, .dtype = DType::f64, .all = false, .rows = 2, .columns = 2};
  const kiln::Matrix result = device.allocate(problem.result_dtype(), 1, 2);
  const auto gives = [&](const kiln::Launch& launch, const Doubles& expected) {
    stream.launch(launch);
    return stream.download<double>(result) == expected;
  };

  const kiln::ReducePlan sum = device.plan(problem);
  check(gives(sum.bind(x, result), {-3, 8}));
  check_measurement(sum, 2);
  problem.op = kiln::Reduction::dot;
  check(gives(device.plan(problem).bind(x, x, result), {17, 40}));
  problem.op = kiln::Reduction::error_norm;
  check(gives(device.plan(problem).bind(x, ones, result, {.atol = 1.5, .rtol = 0.5}), {4.25, 10}));
}

void cholesky(const kiln::Device& device) {
  using Step = kiln::Cholesky::Step;
  const auto plan = [&](Step step) {
    return device.plan(kiln::Cholesky{.order = 2,
                                      .dtype = DType::f64,
                                      .step = step,
                                      .right_hand_sides = 1,
                                      .min_pivot = std::nullopt,
                                      .batch = 1});
  };
  const auto batch_of = [&](const Doubles& values) {
    return kiln::MatrixBatch(uploaded(device, 2, values), 1, 2);
  };
  const kiln::Stream stream = device.create_stream();
  const kiln::MatrixBatch a = batch_of({4, 2, 2, 5}), b = batch_of({8, 12});
  const kiln::MatrixBatch l = batch_of({0, 0, 0, 0}), x = batch_of({0, 0});
  const kiln::Matrix status = device.allocate(DType::i32, 1, 1);

  const kiln::CholeskyPlan factor = plan(Step::factor);
  stream.launch(factor.bind(a, l, status));
  check(stream.download<double>(l.at(0)) == Doubles{2, 0, 1, 2});
  check(stream.download<std::int32_t>(status).front() == 0);
  check_measurement(factor, 1);
  stream.launch(plan(Step::solve).bind(l, b, x));
  check(stream.download<double>(x.at(0)) == Doubles{1, 2});
  stream.launch(plan(Step::factor_solve).bind(a, l, b, b, status));
  check(stream.download<double>(b.at(0)) == Doubles{1, 2});
  check(name_of(Step::solve_lower) == "solve-lower" && name_of(Step::solve_upper) == "solve-upper");
}

void generation() {
  const kiln::GenerateOptions options{
      .backend = "example", .architecture = "host", .variant = "", .compile = false};
  const kiln::Matmul product{.a = {kiln::Operator(1, 1, {{0, 0, 2}})}};
  for (const auto& kernels : {kiln::generate(product, options),
                              kiln::generate(kiln::Reduce{.rows = 2, .columns = 2}, options),
                              kiln::generate(kiln::Cholesky{.order = 2}, options)}) {
    const kiln::GeneratedKernel& kernel = kernels.at(0);
    check(kernel.refusal.empty() && !kernel.variant.empty() && kernel.architecture == "host");
    check(kernel.source.find(kernel.entries.at(0)) != std::string::npos);
    check(kernel.extension == "cpp" && kernel.alignment > 0 && kernel.column_multiple > 0);
    check(!kernel.layout.empty() && kernel.tables.empty());
    check(kernel.binary.empty() && !kernel.resources.registers);
  }
}

void launch_configs() {
  constexpr kiln::LaunchConfig config = kiln::LaunchConfig(kiln::Blocks{{4, 2}}, {32})
                                            .with_cluster({2})
                                            .with_shared_bytes(16)
                                            .with_cooperative()
                                            .with_dependent_launch();
  static_assert(config.grid() == kiln::Dim3{.x = 4, .y = 2, .z = 1} && config.block().x == 32);
  static_assert(config.cluster()->x == 2 && config.shared_bytes() == 16);
  static_assert(config.cooperative() && config.dependent_launch());
  constexpr kiln::LaunchConfig plain(kiln::Clusters{.count = {2, 2}, .size = {2}}, {32});
  static_assert(plain.grid() == config.grid() && kiln::LaunchConfig() < plain);
  const auto stripped = config.with_shared_bytes(0).with_cooperative(false);
  check(std::unordered_set{plain}.contains(stripped.with_dependent_launch(false)));
}

void cache(const std::string& folder) {
  const kiln::CacheInfo info = kiln::cache_info();
  check(info.folder == folder && info.binaries > 0 && info.binary_bytes > 0);
  kiln::clear_binaries();
  check(kiln::cache_info().binaries == 0 && kiln::cache_info().tuning_records == 1);
  kiln::clear_tuning_records();
  check(kiln::cache_info().tuning_records == 0);
}

void own_kernel_on_borrowed_handles(const kiln::Device& owner) {
  const kiln::Stream theirs = owner.create_stream();
  const kiln::Matrix x = uploaded(owner, 1, Floats(64, 1));
  void* context = nullptr;
  check(clGetCommandQueueInfo(static_cast<cl_command_queue>(theirs.native()), CL_QUEUE_CONTEXT,
                              sizeof context, static_cast<void*>(&context), nullptr) == CL_SUCCESS);
  const kiln::Device device = kiln::adopt("opencl", context, nullptr);
  const kiln::Stream stream = device.borrow_stream(theirs.native());
  const kiln::Buffer memory = device.borrow_buffer(x.buffer().native(), 0, 256);
  const kiln::Module module = device.compile(
      "kernel void scale(global float* x, float factor) { x[get_global_id(0)] *= factor; }");
  const kiln::Kernel scale = module.kernel("scale");
  const kiln::LaunchConfig config(kiln::Blocks{{2}}, {32});
  check(scale.resources().registers.value_or(0) >= 0);
  check(fails_with(Status::unsupported, [&] { scale.max_cooperative_blocks(config); }));

  const float five = 5;
  const std::vector<kiln::KernelArgument> list{
      memory, kiln::KernelArgument::from_bytes(std::as_bytes(std::span(&five, 1)))};
  check(list[0].buffer() == &memory && !list[0].matrix() && !list[0].batch());
  check(list[1].value().size() == sizeof five);

  const kiln::Event start = theirs.record();
  stream.wait(device.borrow_event(start.native()));
  const kiln::Launch twice = scale.bind(config, memory, 2.0F);
  stream.launch(twice);
  stream.launch(twice.rebind(kiln::KernelArguments(list).first(1)));
  stream.launch(scale, config, memory, 3.0F);
  stream.launch(scale.bind(config, list));
  stream.launch(scale, config, list);
  const kiln::Event end = theirs.record();
  end.synchronize();
  check(end.seconds_since(start) >= 0 && theirs.download<float>(x) == Floats(64, 300));
}

}  // namespace

int main() {
  return status_of([] {
    const auto folder =
        std::filesystem::temp_directory_path() / ("kiln-client-" + std::to_string(getpid()));
    setenv("KILN_CACHE_DIR", folder.c_str(), 1);
    const kiln::Device device = open_example();
    views(device);
    matmul(device);
    reduce(device);
    cholesky(device);
    generation();
    launch_configs();
    own_kernel_on_borrowed_handles(kiln::open("opencl", DType::f32));
    cache(folder);
    std::filesystem::remove_all(folder);
  });
}
