#include "engine/jobs/waves.hpp"

#include <algorithm>
#include <map>
#include <numeric>
#include <set>

namespace cubit::engine {
namespace {

constexpr std::uint64_t kLeastWaveBytes = 64 << 20;

/// With this much memory for each byte of the source, cells are unlikely to spill.
constexpr std::uint64_t kMemoryForAByte = 16;

constexpr std::chrono::duration<double> kWaveTime(0.25);

}  // namespace

Waves::Waves(std::span<const Target> targets, std::size_t most, std::uint64_t memory_bytes)
    : targets_(targets),
      most_(most),
      most_bytes_(memory_bytes / kMemoryForAByte),
      least_bytes_(std::min(kLeastWaveBytes, most_bytes_)),
      next_bytes_(least_bytes_) {
  std::map<const source::Part*, std::size_t> readers;
  for (const Target& target : targets) {
    for (const Portion& portion : target.portions) {
      ++readers[portion.part];
    }
  }
  for (const Target& target : targets) {
    std::uint64_t& bytes = bytes_of_target_.emplace_back();
    for (const Portion& portion : target.portions) {
      bytes += portion.part->bytes / readers[portion.part];
    }
  }
}

Wave Waves::wave_at(std::size_t first, std::uint64_t most_bytes) const {
  const Wave rest = targets_.subspan(first);
  std::size_t count = 0;
  for (std::uint64_t largest = 0; count < std::min(most_, rest.size()); ++count) {
    largest = std::max(largest, bytes_of_target_[first + count]);
    if (rest[count].action != Target::Action::kBuild || largest * (count + 1) > most_bytes) {
      break;
    }
  }
  return rest.first(std::min(std::max<std::size_t>(count, 1), rest.size()));
}

Wave Waves::next() {
  const Wave wave = wave_at(next_start_, next_bytes_);
  last_start_ = std::exchange(next_start_, next_start_ + wave.size());
  return wave;
}

void Waves::took(std::chrono::duration<double> time) {
  const double bytes =
      std::reduce(bytes_of_target_.data() + last_start_, bytes_of_target_.data() + next_start_, 0.0);
  const double in_time =
      std::min(bytes * (kWaveTime / (time + std::chrono::microseconds(1))), static_cast<double>(most_bytes_));
  next_bytes_ = std::max(static_cast<std::uint64_t>(in_time), least_bytes_);
}

std::vector<Wave> Waves::smallest() const {
  std::vector<Wave> waves;
  for (std::size_t first = 0; first < targets_.size(); first += waves.back().size()) {
    waves.push_back(wave_at(first, least_bytes_));
  }
  return waves;
}

std::vector<Portion> all_portions(std::span<const Target> targets) {
  std::map<const source::Part*, Portion> by_file;
  std::set<const source::Part*> whole;
  for (const Target& target : targets) {
    for (const Portion& portion : target.portions) {
      Portion& all = by_file.try_emplace(portion.part, Portion{portion.part}).first->second;
      all.filter.add(portion.filter);
      if (portion.filter.empty()) {
        whole.insert(portion.part);
      }
    }
  }
  std::vector<Portion> portions;
  portions.reserve(by_file.size());
  for (auto& [part, portion] : by_file) {
    portions.push_back(whole.contains(part) ? Portion{part} : std::move(portion));
  }
  return portions;
}

}  // namespace cubit::engine
