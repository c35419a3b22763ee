#include "storage/format.hpp"

#include <bit>

#include "base/codec/columns.hpp"
#include "base/codec/integers.hpp"

namespace cubit::storage {
namespace {

void write(std::uint32_t number, ByteWriter& out) { out.number(number); }

void read(ByteReader& in, std::uint32_t& number) { number = in.number_up_to(UINT32_MAX); }

void write(Section section, ByteWriter& out) {
  out.number(section.offset);
  out.number(section.size);
}

void read(ByteReader& in, Section& section) { section = {in.number(), in.number()}; }

void write(const RepeatingJoin& repeating, ByteWriter& out) {
  out.text(repeating.join);
  out.text(repeating.digest);
}

void read(ByteReader& in, RepeatingJoin& repeating) {
  repeating = {std::string(in.text()), std::string(in.text())};
}

void write(const InputBounds& entry, ByteWriter& out) {
  out.text(entry.input);
  out.fixed(std::bit_cast<std::uint64_t>(entry.bounds.least));
  out.fixed(std::bit_cast<std::uint64_t>(entry.bounds.greatest));
}

void read(ByteReader& in, InputBounds& entry) {
  entry = {std::string(in.text()), {std::bit_cast<double>(in.fixed()), std::bit_cast<double>(in.fixed())}};
}

void write(const DimensionEntry& dimension, ByteWriter& out);
void read(ByteReader& in, DimensionEntry& dimension);
void write(const StateSpec& state, ByteWriter& out);
void read(ByteReader& in, StateSpec& state);
void write(const CuboidEntry& cuboid, ByteWriter& out);
void read(ByteReader& in, CuboidEntry& cuboid);

template <class T>
void write(const std::vector<T>& list, ByteWriter& out) {
  out.number(list.size());
  for (const T& item : list) {
    write(item, out);
  }
}

template <class T>
void read(ByteReader& in, std::vector<T>& list) {
  list.resize(in.length());
  for (T& item : list) {
    read(in, item);
  }
}

void write(const DimensionEntry& dimension, ByteWriter& out) {
  out.text(dimension.meaning);
  write_type(dimension.type, out);
  out.number(dimension.values);
  out.number(dimension.has_null ? 1 : 0);
  out.fixed(dimension.content_hash);
  write(dimension.pages, out);
}

void read(ByteReader& in, DimensionEntry& dimension) {
  dimension.meaning = in.text();
  dimension.type = read_type(in);
  dimension.values = in.number_up_to(UINT32_MAX - 1);
  dimension.has_null = in.number_up_to(1) == 1;
  dimension.content_hash = in.fixed();
  read(in, dimension.pages);
  ByteReader::expect(dimension.pages.size() == (dimension.values + kBlockSize - 1) / kBlockSize);
}

void write(const StateSpec& state, ByteWriter& out) {
  out.number(static_cast<std::uint64_t>(state.kind));
  out.text(state.input);
  write_type(state.input_type, out);
  if (state.kind > StateKind::kMax) {
    write(state.setting, out);
  }
}

void read(ByteReader& in, StateSpec& state) {
  state.kind = static_cast<StateKind>(in.number_up_to(UINT8_MAX));
  state.input = in.text();
  state.input_type = read_type(in);
  if (state.kind > StateKind::kMax) {
    read(in, state.setting);
  }
}

void write(const CuboidEntry& cuboid, ByteWriter& out) {
  out.text(cuboid.lookup);
  write(cuboid.dimensions, out);
  out.number(cuboid.cells);
  out.number(cuboid.blocks);
  write(cuboid.index, out);
}

void read(ByteReader& in, CuboidEntry& cuboid) {
  cuboid.lookup = in.text();
  read(in, cuboid.dimensions);
  cuboid.cells = in.number();
  cuboid.blocks = in.number_up_to(cuboid.cells);
  read(in, cuboid.index);
}

}  // namespace

Bounds SourceFacts::bounds_of(const StateSpec& state) const {
  const auto found = std::ranges::find(bounds, state.input, &InputBounds::input);
  return found != bounds.end() ? found->bounds : rows == 0 ? Bounds() : cubit::bounds_of(state.input_type);
}

void write_footer(const Footer& footer, ByteWriter& out) {
  out.number(footer.source.rows);
  out.number(footer.source.dropped_rows ? 1 : 0);
  write(footer.source.repeating_joins, out);
  write(footer.dimensions, out);
  write(footer.states, out);
  write(footer.cuboids, out);
  write(footer.source.bounds, out);
  for (const DimensionEntry& dimension : footer.dimensions) {
    write(dimension.guide, out);
  }
}

Footer read_footer(ByteReader in) {
  Footer footer{.source = {in.number(), in.number_up_to(1) == 1}};
  read(in, footer.source.repeating_joins);
  read(in, footer.dimensions);
  read(in, footer.states);
  read(in, footer.cuboids);
  if (!in.rest().empty()) {
    read(in, footer.source.bounds);
  }
  for (DimensionEntry& dimension :
       std::span(footer.dimensions).first(in.at_end() ? 0 : footer.dimensions.size())) {
    read(in, dimension.guide);
    ByteReader::expect(dimension.guide.empty() ||
                       dimension.guide.size() == (dimension.pages.size() + kBlockSize - 1) / kBlockSize);
  }
  ByteReader::expect(footer.states.empty() || footer.states.front().kind == StateKind::kRows);
  for (const CuboidEntry& cuboid : footer.cuboids) {
    for (const std::uint32_t dimension : cuboid.dimensions) {
      ByteReader::expect(dimension < footer.dimensions.size());
    }
  }
  return footer;
}

}  // namespace cubit::storage
