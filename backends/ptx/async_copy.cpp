#include "ptx/async_copy.hpp"

#include "fail.hpp"
#include "ptx/architecture.hpp"

namespace kiln::ptx {
namespace {

class AsyncLoader final : public matmul::TileLoader {
 public:
  void start(codegen::Builder& builder, std::span<const Transfer> transfers,
             int lanes) const override {
    for (const auto& [to, from] : transfers)
      copy_async(builder, to, from, lanes * ir::size_of(to.element()));
  }

  void wait(codegen::Builder& builder) const override {
    builder.native("cp.async.wait_all", {}, {});
  }
};

class FromSm final : public Generator {
 public:
  FromSm(int sm, std::unique_ptr<Generator> generator)
      : sm_(sm), generator_(std::move(generator)) {}

  Candidate generate(const Problem& problem, const Target& target,
                     const Parameters& parameters) const override {
    if (parse_sm(target.architecture) < sm_)
      refuse("it needs sm_{} or later, not {}", sm_, target.architecture);
    return generator_->generate(problem, target, parameters);
  }

  Binding bind(const Target& target, const Parameters& layout,
               const Operands& operands) const override {
    return generator_->bind(target, layout, operands);
  }

 private:
  int sm_;
  std::unique_ptr<Generator> generator_;
};

}  // namespace

void copy_async(codegen::Builder& builder, const codegen::Pointer& to, const codegen::Pointer& from,
                int bytes) {
  // Only a copy of 16 bytes can bypass L1.
  builder.native(fmt::format("cp.async.{}.shared.global [{{0}}], [{{1}}], {}",
                             bytes == 16 ? "cg" : "ca", bytes),
                 {}, {to.address(), from.address()});
}

void copy_block_async(codegen::Builder& builder, const codegen::Pointer& to,
                      const codegen::Pointer& from, int bytes, const codegen::Value& thread,
                      int threads) {
  builder.repeat(thread * 16, bytes, threads * 16,
                 [&](const codegen::Value& at) { copy_async(builder, to + at, from + at, 16); });
}

const matmul::TileLoader& async_loader() {
  static const AsyncLoader loader;
  return loader;
}

std::unique_ptr<Generator> from_sm(int sm, std::unique_ptr<Generator> generator) {
  return std::make_unique<FromSm>(sm, std::move(generator));
}

}  // namespace kiln::ptx
