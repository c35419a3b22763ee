#include "base/column.hpp"

#include "base/short_text.hpp"

namespace cubit {
namespace {

char* make_room(std::vector<Buffer<char>>& pages, std::size_t bytes) {
  constexpr std::size_t kFirstPageBytes = 512;
  constexpr std::size_t kLargestPageBytes = 1 << 20;
  if (pages.empty() || pages.back().size() + bytes > pages.back().bytes()) {
    const std::size_t doubled = pages.empty() ? kFirstPageBytes : pages.back().bytes() * 2;
    pages.emplace_back().reserve(std::max(bytes, std::min(doubled, kLargestPageBytes)));
  }
  return pages.back().extend(bytes);
}

}  // namespace

Column::Column(Type type, std::size_t size) : type_(type) { resize(size); }

std::size_t Column::bytes() const {
  std::size_t total = values_.bytes() + nulls_.bytes();
  for (const Buffer<char>& page : string_pages_) {
    total += page.bytes();
  }
  return total;
}

void Column::set_null(std::size_t row) {
  nulls_.resize(size_, 0);
  nulls_[row] = 1;
  with_layout(type_.layout(), [&]<class T>() { values<T>()[row] = T{}; });
}

Value Column::value(std::size_t row) const {
  if (is_null(row)) {
    return {};
  }
  return with_layout(type_.layout(), [&]<class T>() -> Value {
    if constexpr (std::is_same_v<T, std::string_view>) {
      return std::string(values<T>()[row]);
    } else {
      return values<T>()[row];
    }
  });
}

void Column::resize(std::size_t size) {
  values_.resize(size * with_layout(type_.layout(), []<class T>() { return sizeof(T); }));
  if (!nulls_.empty()) {
    nulls_.resize(size, 0);
  }
  size_ = size;
}

void Column::clear() {
  resize(0);
  string_pages_.clear();
  owners_.clear();
}

void Column::push_back(const Value& value) {
  const std::size_t row = size_;
  resize(row + 1);
  if (std::holds_alternative<std::monostate>(value)) {
    set_null(row);
    return;
  }
  with_layout(type_.layout(), [&]<class T>() {
    if constexpr (std::is_same_v<T, std::string_view>) {
      values<T>()[row] = hold(std::get<std::string>(value));
    } else {
      values<T>()[row] = std::get<T>(value);
    }
  });
}

void Column::append_views(const Column& from, Rows rows) {
  const std::size_t first = size_;
  resize(first + rows.size());
  with_layout(type_.layout(),
              [&]<class T>() { gather(from.values<T>().data(), rows, values<T>().data() + first); });
  if (from.nulls() != nullptr) {
    nulls_.resize(size_, 0);
    gather(from.nulls(), rows, nulls_.data() + first);
  }
}

void Column::append(const Column& from, Rows rows) {
  append_views(from, rows);
  if (type_.layout() == Layout::kString) {
    const std::span<std::string_view> added = values<std::string_view>().last(rows.size());
    std::size_t bytes = 0;
    for (const std::string_view text : added) {
      bytes += text.size();
    }
    char* next = bytes == 0 ? nullptr : make_room(string_pages_, bytes);
    for (std::string_view& text : added) {
      text = {copy_text(text, next), text.size()};
      next += text.size();
    }
  }
}

Column Column::take(Rows rows) const {
  Column taken(type_);
  taken.append(*this, rows);
  return taken;
}

std::string_view Column::hold(std::string_view text) {
  return {text.empty() ? nullptr : copy_text(text, make_room(string_pages_, text.size())), text.size()};
}

}  // namespace cubit
