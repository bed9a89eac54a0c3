#include "tuning/contender.hpp"

#include <algorithm>

#include "fail.hpp"
#include "tuning/variant.hpp"

namespace kiln {

using Outcome = Trial::Outcome;

Contender::Contender(Listing listing)
    : listing_(std::move(listing)), trial_{.variant = name_of(listing_.variant)} {
  if (!listing_.objection.empty()) drop(Outcome::ruled_out, listing_.objection);
}

bool Contender::running() const {
  return trial_.outcome != Outcome::ruled_out && trial_.outcome != Outcome::wrong &&
         trial_.outcome != Outcome::failed;
}

void Contender::generate(const Catalog& catalog, const Problem& problem, std::int64_t alignment) {
  attempt([&] {
    candidate_ = catalog.generate(problem, listing_);
    if (candidate_.alignment > alignment) {
      refuse("it needs rows aligned to {} bytes, not {}", candidate_.alignment, alignment);
    }
  });
}

void Contender::compile(const Plugin& plugin, kiln_abi_object* device, const Target& target) {
  attempt([&] { set_binary(compile_cached(plugin, device, target, candidate_.source)); });
}

bool Contender::restore(const ReadyKernels& cache, std::int64_t alignment) {
  std::optional<ReadyKernel> kernel = cache.find(trial_.variant);
  if (!kernel || kernel->candidate.alignment > alignment) return false;
  candidate_ = std::move(kernel->candidate);
  set_binary(std::move(kernel->binary));
  return true;
}

void Contender::set_binary(backend::Binary binary) {
  binary_ = std::move(binary);
  trial_.resources = binary_.resources;
  // A compiler does not see dynamic shared memory.
  const auto dynamic = candidate_.layout.find("shared_bytes");
  if (trial_.resources.shared_bytes && dynamic != candidate_.layout.end()) {
    *trial_.resources.shared_bytes += dynamic->second;
  }
}

Program Contender::load(const Device& device) const {
  return {device, listing_.variant.family, candidate_, binary_};
}

void Contender::attempt(const std::function<void()>& step) {
  if (!running()) return;
  try {
    step();
  } catch (const Error& error) {
    if (error.status() != Status::unsupported && error.status() != Status::failed) throw;
    drop(error.status() == Status::failed ? Outcome::failed : Outcome::ruled_out, error.what());
  }
}

void Contender::drop(Outcome outcome, std::string reason) {
  trial_.outcome = outcome;
  trial_.reason = std::move(reason);
  candidate_ = {};
}

std::vector<Contender> to_contenders(std::vector<Listing> listings) {
  return {std::make_move_iterator(listings.begin()), std::make_move_iterator(listings.end())};
}

void generate_all(std::vector<Contender>& field, const Catalog& catalog, const Problem& problem,
                  std::int64_t alignment, const Checkpoint& checkpoint) {
  parallel_for(
      field.size(), [&](std::size_t i) { field[i].generate(catalog, problem, alignment); },
      checkpoint);

  for (auto later = field.begin(); later != field.end(); ++later) {
    const Candidate& mine = later->candidate();
    const auto twin = std::find_if(field.begin(), later, [&](const Contender& earlier) {
      const Candidate& theirs = earlier.candidate();
      return earlier.running() && mine.layout == theirs.layout && mine.source == theirs.source &&
             mine.tables == theirs.tables;
    });
    if (twin != later)
      later->drop(Outcome::ruled_out, "it is the same as " + twin->trial().variant);
  }
}

}  // namespace kiln
