#pragma once

#include <cstddef>
#include <cstdint>
#include <iterator>
#include <type_traits>

namespace irscope {

/// The position that a typed index stands for.
template <typename Id>
  requires std::is_enum_v<Id>
constexpr std::uint32_t indexOf(Id id) {
  return static_cast<std::uint32_t>(id);
}

template <typename Id>
constexpr Id idAt(std::size_t index) {
  return static_cast<Id>(index);
}

/// Consecutive typed indices, from `first` up to but not including `last`.
template <typename Id>
struct IdRange {
  struct Iterator {
    using iterator_category = std::forward_iterator_tag;
    using value_type = Id;
    using difference_type = std::ptrdiff_t;
    using pointer = void;
    using reference = Id;
    Id id{};
    Id operator*() const { return id; }
    Iterator& operator++() {
      id = idAt<Id>(indexOf(id) + 1);
      return *this;
    }
    Iterator operator++(int) {
      const Iterator old = *this;
      ++*this;
      return old;
    }
    bool operator==(const Iterator&) const = default;
  };

  Id first{};
  Id last{};

  Iterator begin() const { return {first}; }
  Iterator end() const { return {last}; }
  std::uint32_t size() const { return indexOf(last) - indexOf(first); }
  bool empty() const { return first == last; }
  bool contains(Id id) const { return first <= id && id < last; }
  Id operator[](std::size_t position) const { return idAt<Id>(indexOf(first) + position); }
};

} // namespace irscope
